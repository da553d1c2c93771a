import { recentCoverage } from "../../app/blind-spots/measure.ts";
import type { EvidenceOptions } from "../../app/evidence/outside.ts";
import { evidenceSource } from "../../app/gate/prepare-judge.ts";
import { Replay } from "../../app/gate/replay.ts";
import { policyAt } from "../../app/history/policy-at.ts";
import { UserError } from "../../core/errors.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import { fixedSourceUrls } from "../../core/policy/sources.ts";
import { printJsonLines, printLines } from "../../infra/terminal.ts";
import { findBranches, replayFactSources } from "../local/default-branch.ts";
import { localGathering, withEvidence } from "../local/local-evidence.ts";
import { readPolicyFile, withRepository } from "../local/local-repository.ts";
import { readHistory, revisionOf } from "../local/read-history.ts";
import { allLines } from "./replay-lines.ts";
import { replayReport } from "./replay-summary.ts";

export interface ReplayOptions extends EvidenceOptions {
  directory: string;
  policy?: string;
  defaultBranch?: string;
  format: "text" | "jsonl";
  all?: boolean;
}

export function replay(branch: string | undefined, options: ReplayOptions): Promise<number> {
  if (options.all && options.format === "text") {
    throw new UserError("--all prints a line for each change, so it needs --format jsonl.");
  }
  const given = options.policy === undefined ? undefined : readPolicyFile(options.policy);
  return withRepository(options.directory, async (local) => {
    const { revision, tip } = await revisionOf(local, branch);
    const branches = await findBranches(local.gitDir, revision, options.defaultBranch);
    const sources = await replayFactSources(local, branches);
    const policy = given ?? (await policyAt(local.repository, tip));
    const { ledger, replayed } = await withEvidence(options, async (known) => {
      // A source is read meanwhile, unless its URL takes an image's name.
      for (const url of fixedSourceUrls(policy)) void known.outside.sources.open(url)?.refresh(0);
      // Commits are judged while later ones are read.
      const evidence = evidenceSource(known, localGathering(local, tip, branches));
      const judging = new Replay(policy, { ...sources, evidence });
      const onPart = (part: Ledger): Promise<unknown> => judging.catchUp(part);
      const { ledger } = await readHistory(local, branch, { onPart, branches, customPins: policy.pins });
      return { ledger, replayed: await judging.catchUp(ledger) };
    });
    if (options.format === "text") {
      printLines(replayReport(revision, replayed, policy, await recentCoverage(local.repository, policy, ledger)));
    } else if (options.all) {
      for await (const lines of allLines(local.repository, policy, replayed)) await printJsonLines(lines);
    } else {
      for (const { findings } of replayed) await printJsonLines(findings);
    }
    return 0;
  });
}
