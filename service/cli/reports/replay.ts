import { isDeepStrictEqual } from "node:util";
import { Replay } from "../../app/gate/replay.ts";
import { jsonText, printLines } from "../../infra/terminal.ts";
import { findDefaultBranch, replayFactSources } from "../local/default-branch.ts";
import { readPolicyFile, withRepository } from "../local/local-repository.ts";
import { readHistory, revisionOf } from "../local/read-history.ts";
import { replayReport } from "./replay-summary.ts";

export interface ReplayOptions {
  directory: string;
  policy?: string;
  defaultBranch?: string;
  format: "text" | "jsonl";
}

export function replay(branch: string | undefined, options: ReplayOptions): Promise<number> {
  const given = options.policy === undefined ? undefined : readPolicyFile(options.policy);
  return withRepository(options.directory, async (local) => {
    const { revision, tip } = await revisionOf(local, branch);
    const sources = await replayFactSources(
      local,
      revision,
      await findDefaultBranch(local.gitDir, options.defaultBranch),
    );
    // Commits are judged while later ones are read, which takes a guess at the policy that will apply in the end.
    const early = new Replay(given ?? (await local.likelyPolicy(tip)), sources);
    const { ledger, policy: own } = await readHistory(local, branch, (part) => early.catchUp(part));
    const policy = given ?? own;
    const replayed = await (isDeepStrictEqual(policy, early.policy) ? early : new Replay(policy, sources)).catchUp(
      ledger,
    );
    if (options.format === "text") printLines(replayReport(revision, replayed, policy));
    else for (const finding of replayed.flatMap((it) => it.findings)) process.stdout.write(`${jsonText(finding)}\n`);
    return 0;
  });
}
