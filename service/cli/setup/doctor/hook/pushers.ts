import type { Diagnostics } from "../../../../app/queries/diagnostics.ts";
import { AUTOCOMMIT_AUTHOR } from "../../../../core/ledger/attribution.ts";
import { readFluxSetup } from "../../../local/flux-setup.ts";
import { withRepository } from "../../../local/local-repository.ts";
import type { Layout } from "../../hook/layout.ts";
import { type DoctorCheck, type DoctorResult, okUnless, warn } from "../check.ts";

type Writers = Diagnostics["writers"];

export const NAME_PUSHERS =
  "Give each writer its own account or key. On plain git, set HIGHWATER_PUSHER or REMOTE_USER.";

function distinct(texts: string[]): string[] {
  return [...new Set(texts)].sort();
}

function authorsOf(writers: Writers): string[] {
  return distinct(writers.map(({ name, email }) => `${name} <${email}>`));
}

function identityOf({ pusher, key }: Writers[number]): string {
  return [pusher, key].filter(Boolean).join(" with ");
}

/** The service needs no pusher: each change in its commits counts as the writer's who asked for it. */
function unnamed(bots: Writers): DoctorResult[] {
  const authors = authorsOf(bots.filter((bot) => !identityOf(bot) && bot.email !== AUTOCOMMIT_AUTHOR.email));
  if (authors.length === 0) return [];
  return warn(
    `Automation pushed with no pusher, so only its author tells it apart: ${authors.join(", ")}.`,
    NAME_PUSHERS,
  );
}

function sharedPushers(bots: Writers): DoctorResult[] {
  return distinct(bots.map(identityOf).filter(Boolean)).flatMap((identity) => {
    const authors = authorsOf(bots.filter((bot) => identityOf(bot) === identity));
    return authors.length > 1
      ? warn(`${identity} pushes for several authors: ${authors.join(", ")}.`, NAME_PUSHERS)
      : [];
  });
}

/** The files do not say which cluster runs each automation. One cluster often has several. */
async function sharedByAutomations(
  gitDir: string,
  { branches, policy }: Diagnostics,
  bots: Writers,
): Promise<DoctorResult[]> {
  const tip = branches.find(({ name }) => name === policy.branch)?.tip;
  if (!tip) return [];
  const { sharedAuthors } = await withRepository(gitDir, ({ repository }) => readFluxSetup(repository, tip));
  return sharedAuthors.flatMap(({ author, files }) => {
    const own = bots.filter(({ name, email }) => author === name || author.includes(email));
    if (distinct(own.map(identityOf).filter(Boolean)).length > 1) return [];
    return warn(
      `${files.length} ImageUpdateAutomations commit as ${author} (${distinct(files).join(", ")}), and no pusher has told them apart. If they write the same pins, "window" misses their races.`,
      "If they do, give each its own author, or its own account or key. If each has its own pins, there is nothing to do.",
    );
  });
}

/** Hosts other than plain git always name the pusher, so there it takes a push without one to show a problem. */
export function lacksPushers({ host }: Layout, { writers }: Diagnostics): boolean {
  return !writers.some(({ pusher }) => pusher) && (host === "git" || writers.length > 0);
}

export const pushers: DoctorCheck = {
  name: "pushers",
  async run({ gitDir, layout, diagnostics, isGuarded }): Promise<DoctorResult[]> {
    if (!diagnostics || !isGuarded) return [];
    const bots = diagnostics.writers.filter(({ automation }) => automation);
    const seen = distinct(diagnostics.writers.flatMap(({ pusher }) => pusher ?? []));
    const problems = [
      ...unnamed(bots),
      ...sharedPushers(bots),
      ...(await sharedByAutomations(gitDir, diagnostics, bots)),
    ];
    if (diagnostics.policy.needsPusher && lacksPushers(layout, diagnostics)) {
      const message =
        "rollbackBy is restricted, and no pin change has had a pusher. Without one, nobody can roll back.";
      problems.push(...warn(message, NAME_PUSHERS));
    }
    return okUnless(problems, seen.length > 0 ? `Seen lately: ${seen.join(", ")}.` : "None seen yet.");
  },
};
