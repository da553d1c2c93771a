import { checkName } from "../../../../infra/github/app.ts";
import { type DoctorResult, fail, type NamedResult, named, ok, okUnless, warn } from "../check.ts";
import type { BranchProtection, Protection } from "./read-protection.ts";

export interface Expected {
  branch: string;
  appId: number;
  hasUserToken: boolean;
}

const titles = (protections: Protection[]): string => protections.map(({ title }) => title).join(" and ");

function howToSee({ hasUserToken }: Expected): string {
  return hasUserToken
    ? "The token in GITHUB_TOKEN did not show it. Give a valid one of an administrator."
    : "Run this again with an administrator's token in GITHUB_TOKEN.";
}

function notRequired({ protections, unseen }: BranchProtection, { branch }: Expected): DoctorResult[] {
  const name = checkName(branch);
  const fix = `Require "${name}" in an active ruleset for ${branch}, with this App as its source.`;
  if (unseen.length > 0) {
    return fail(
      `Cannot tell whether ${branch} requires ${name}: GitHub did not show its ${unseen.join(" or ")}.`,
      `${fix} A private repository needs a paid plan for that.`,
    );
  }
  const similar = protections.flatMap(({ checks }) => checks).find((check) => /^highwater/i.test(check.name));
  const hint = similar ? ` It requires "${similar.name}", which the App does not report there.` : "";
  return fail(`${branch} does not require ${name}, so a refused pull request can merge.${hint}`, fix);
}

function pinned(requiring: Protection[], expected: Expected): DoctorResult[] {
  const name = checkName(expected.branch);
  const sources = requiring.flatMap(({ checks }) => checks.filter((it) => it.name === name).map(({ appId }) => appId));
  const fix = `Choose this App (${expected.appId}) as the check's source in ${titles(requiring)}.`;
  const other = sources.find((id) => typeof id === "number" && id !== expected.appId);
  if (other) return fail(`${name} must come from App ${other}, so this App's check does not count.`, fix);
  if (sources.includes(expected.appId)) return ok(`${name} counts only from this App.`);
  if (sources.includes(undefined)) return fail(`Cannot tell who may report ${name}.`, howToSee(expected));
  return fail(`Anyone who can push can report ${name} as passed.`, fix);
}

function staleness({ protections, unseen }: BranchProtection, expected: Expected): DoctorResult[] {
  const { branch } = expected;
  const queue = protections.find((it) => it.queue);
  if (queue) return ok(`${branch} has a merge queue, by ${queue.title}.`);
  const strict = protections.find((it) => it.strict);
  if (strict) return ok(`Pull requests must be up to date with ${branch}, by ${strict.title}.`);
  if (protections.some((it) => it.strict === undefined)) {
    return fail(`Cannot tell whether pull requests must be up to date with ${branch}.`, howToSee(expected));
  }
  const fix = 'Turn on "Require branches to be up to date before merging", or require a merge queue in a ruleset.';
  return unseen.length > 0 || protections.some((it) => it.queue === undefined)
    ? fail(`Cannot tell whether ${branch} has a merge queue, and nothing else keeps a green check fresh.`, fix)
    : fail(`A pull request can merge on a check from before ${branch} moved.`, fix);
}

function bypass(protections: Protection[], expected: Expected): DoctorResult[] {
  const problems = protections.flatMap(({ title, bypass: actors }) => {
    if (!actors) return warn(`Cannot tell who can bypass ${title} on ${expected.branch}.`, howToSee(expected));
    if (actors.length === 0) return [];
    return warn(
      `These can bypass ${title} on ${expected.branch}: ${actors.join(", ")}.`,
      "Their pushes are judged only after they land. Allow no bypass to automation.",
    );
  });
  return okUnless(problems, `Nobody can bypass ${titles(protections)} on ${expected.branch}.`);
}

export function judgeProtection(found: BranchProtection, expected: Expected): NamedResult[] {
  const name = checkName(expected.branch);
  const requiring = found.protections.filter(({ checks }) => checks.some((check) => check.name === name));
  if (requiring.length === 0) return named("required", notRequired(found, expected));
  const reliedOn = found.protections.filter((it) => requiring.includes(it) || it.strict || it.queue);
  return [
    ...named("required", ok(`${expected.branch} requires ${name}, by ${titles(requiring)}.`)),
    ...named("pinned", pinned(requiring, expected)),
    ...named("staleness", staleness(found, expected)),
    ...named("bypass", bypass(reliedOn, expected)),
  ];
}
