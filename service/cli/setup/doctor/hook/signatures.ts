import { policyAt } from "../../../../app/history/policy-at.ts";
import { autoCommitsTo } from "../../../../core/policy/settings.ts";
import { withRepository } from "../../../local/local-repository.ts";
import type { Layout } from "../../hook/layout.ts";
import type { DoctorCheck, DoctorResult } from "../check.ts";
import type { SigningFacts } from "../signatures/demands.ts";
import { judgeSignatures } from "../signatures/judge.ts";
import { joinSigningFacts, latestSigned, signingFactsInFiles } from "../signatures/read.ts";
import { basePolicyOf } from "./base-policy.ts";

const COMMITS_AS_SAMPLE = 5;

/** These can demand signatures in their database, which cannot be read from the repository's folder. */
const hasSetting = (host: Layout["host"]): boolean => host !== "git" && host !== "gitolite";

function signingFactsInHistory(branch: string, signed: boolean[], host: Layout["host"]): SigningFacts {
  if (signed.length > 0 && signed.every(Boolean)) {
    return {
      demands: [{ by: hasSetting(host) ? "host" : "habit", text: `the latest commits on ${branch} are all signed` }],
      unseen: [],
    };
  }
  // A demand that is new looks like this.
  const isOpen = hasSetting(host) && signed[0] !== false;
  return { demands: [], unseen: isOpen ? [`${host}'s settings for ${branch}, whose latest commit is signed`] : [] };
}

export const signatures: DoctorCheck = {
  name: "signatures",
  async run({ gitDir, layout: { host }, diagnostics, isGuarded }): Promise<DoctorResult[]> {
    const policyTip = diagnostics?.branches.find(({ name }) => name === diagnostics.policy.branch)?.tip;
    if (!diagnostics?.landing || !policyTip || !isGuarded) return [];
    const signing = await withRepository(gitDir, async ({ repository }) => {
      const policy = await policyAt(repository, policyTip, basePolicyOf(diagnostics));
      const found: SigningFacts[] = [];
      for (const { name, tip } of diagnostics.branches) {
        const isWritten = autoCommitsTo(policy, name);
        if (isWritten || tip === policyTip) found.push(await signingFactsInFiles(repository, tip));
        if (isWritten)
          found.push(signingFactsInHistory(name, await latestSigned(repository, tip, COMMITS_AS_SAMPLE), host));
      }
      return joinSigningFacts(found);
    });
    const unread = `${hasSetting(host) ? `${host}'s settings` : "other hooks"}, or at clusters that are set up elsewhere`;
    const wording = {
      noKey: "The service has no signing key",
      addKey: `${diagnostics.committer ? "Start the service" : "Upgrade the service, and start it"} with --signing-key.`,
      noDemand: `Neither the files nor the latest commits show a need for one. Did not look at ${unread}.`,
    };
    return judgeSignatures(diagnostics.committer, signing, wording, Date.now());
  },
};
