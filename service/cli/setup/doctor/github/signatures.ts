import { tmpdir } from "node:os";
import { messageOf } from "../../../../core/errors.ts";
import { type CommitterOptions, openCommitter } from "../../../../infra/signing/committer.ts";
import { withRepository } from "../../../local/local-repository.ts";
import type { DoctorResult } from "../check.ts";
import type { SigningFacts } from "../signatures/demands.ts";
import { judgeSignatures } from "../signatures/judge.ts";
import { joinSigningFacts, signingFactsInFiles } from "../signatures/read.ts";
import type { WithClone } from "./clone.ts";
import type { BranchProtection } from "./read-protection.ts";

/** This command does not ask the service. It takes the service's flags. */
const WORDING = {
  noKey: "No signing key was given",
  addKey: "Start the service with --signing-key, and give this command the same.",
  noDemand: "No rule or file demands one. Did not look at clusters that are set up elsewhere.",
};

export function signingFactsInRules(branch: string, found: BranchProtection | undefined): SigningFacts {
  const { protections = [], unseen = ["rules"] } = found ?? {};
  const hidden = protections.filter(({ signatures }) => signatures === undefined);
  return {
    demands: protections
      .filter(({ signatures }) => signatures)
      .map(({ title }) => ({ by: "host", text: `${title} requires signed commits on ${branch}` })),
    unseen: [
      ...unseen.map((what) => `the ${what} of ${branch}`),
      ...hidden.map(({ title }) => `${title} of ${branch}, which takes an administrator's token in GITHUB_TOKEN`),
    ],
  };
}

export async function checkSignatures(
  options: CommitterOptions,
  inRules: SigningFacts[],
  withClone: WithClone,
): Promise<DoctorResult[]> {
  const { facts } = await openCommitter(options, tmpdir());
  const inFiles = await withClone((gitDir, tip) =>
    withRepository(gitDir, ({ repository }) => signingFactsInFiles(repository, tip)),
  ).catch((error): SigningFacts => ({ demands: [], unseen: [`the files (${messageOf(error)})`] }));
  return judgeSignatures(facts, joinSigningFacts([...inRules, inFiles]), WORDING, Date.now());
}
