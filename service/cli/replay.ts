import { defaultRevision, isShallow, resolveCommit } from "../git/locate.ts";
import { policyInForce } from "../history/policy-in-force.ts";
import { readPolicyFile, withRepository } from "../local/local-repository.ts";
import { replayReport } from "../report/replay.ts";
import { replayLedger } from "../rules/replay.ts";
import { jsonText, printLines, showProgress, warn } from "./output.ts";

export interface ReplayOptions {
  directory: string;
  policy?: string;
  format: "text" | "jsonl";
}

export function replay(branch: string | undefined, options: ReplayOptions): Promise<number> {
  const given = options.policy === undefined ? undefined : readPolicyFile(options.policy);
  return withRepository(options.directory, async (local) => {
    const revision = branch ?? (await defaultRevision(local.gitDir));
    const ledger = await local.ledgerOf(await resolveCommit(local.gitDir, revision), showProgress);
    if (await isShallow(local.gitDir))
      warn('This clone is shallow. For the whole history, run "git fetch --unshallow".');
    const inForce = policyInForce(ledger.policy);
    if (!given && inForce.invalid)
      warn(`The policy file is invalid, so the last valid one holds: ${inForce.invalid.problem}`);
    const policy = given ?? inForce.policy;
    if (options.format === "text") {
      printLines(replayReport(revision, [...replayLedger(ledger, policy)], policy));
      return 0;
    }
    for (const { findings } of replayLedger(ledger, policy)) {
      for (const finding of findings) process.stdout.write(`${jsonText(finding)}\n`);
    }
    return 0;
  });
}
