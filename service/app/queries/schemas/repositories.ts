import { z } from "zod";
import { basePolicyVersion, count, maybeText, namedSchema, page, policyVersion, text, time } from "./common.ts";

const repository = namedSchema(
  "Repository",
  z.object({
    name: text.describe("What it is stored under. It never changes."),
    shortName: text.describe("What to show: its title, or the shortest end of its name that fits no other."),
    formerTitles: z.array(text).describe("What the host called it before, the latest last."),
    displaced: z.boolean().describe("Another has taken its title. It was deleted, or renamed and not pushed to since."),
    title: maybeText.describe("What the host calls it now."),
    host: maybeText,
    defaultBranch: text,
    guarded: z
      .boolean()
      .describe("False once its hook is uninstalled or, under a server-wide one, its policy file is gone."),
    branches: z.array(
      z.object({
        name: text,
        tip: text,
        commits: count,
        pins: count,
        policyVersion,
        basePolicyVersion,
        lastCommit: time,
      }),
    ),
  }),
);

export const repositoryPageSchema = page("RepositoryPage", repository);

export type RepositoryView = z.infer<typeof repository>;
