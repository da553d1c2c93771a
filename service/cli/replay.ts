import { readPolicyFile, withRepository } from "../local/local-repository.ts";
import { replayReport } from "../report/replay.ts";
import { replayLedger } from "../rules/replay.ts";
import { jsonText, printLines } from "./output.ts";
import { readHistory } from "./read-history.ts";

export interface ReplayOptions {
  directory: string;
  policy?: string;
  format: "text" | "jsonl";
}

export function replay(branch: string | undefined, options: ReplayOptions): Promise<number> {
  const given = options.policy === undefined ? undefined : readPolicyFile(options.policy);
  return withRepository(options.directory, async (local) => {
    const { revision, ledger, policy: own } = await readHistory(local, branch);
    const policy = given ?? own;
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
