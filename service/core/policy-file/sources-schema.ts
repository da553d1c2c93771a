import { z } from "zod";
import { globs } from "../policy/fields.ts";
import { sourceUrlProblem } from "../policy/sources.ts";

const MAX_URL_LENGTH = 1000;

export const sourceSchema = z.strictObject(
  {
    repository: z
      .string("must be a git URL or an absolute path")
      .max(MAX_URL_LENGTH, `must have at most ${MAX_URL_LENGTH} characters`)
      .superRefine((url, context) => {
        const problem = sourceUrlProblem(url);
        if (problem) context.addIssue({ code: "custom", message: problem });
      })
      .describe("The git repository that the images are built from. {name} is the last part of the image's name."),
    images: globs("image", { min: 1 }).optional().describe("Globs on the pin's image name, without its tag."),
    paths: globs("path", { min: 1 }).optional().describe("Globs on the pin's file."),
  },
  "must be a map of repository, and optionally images and paths",
);
