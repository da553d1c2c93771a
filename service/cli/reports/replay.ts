import { recentCoverage } from "../../app/blind-spots/measure.ts";
import type { EvidenceOptions } from "../../app/evidence/outside.ts";
import { evidenceSource } from "../../app/gate/prepare-judge.ts";
import { Replay } from "../../app/gate/replay.ts";
import { UserError } from "../../core/errors.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import { ignoredWarnings } from "../../core/policy/layers.ts";
import { fixedSourceUrls } from "../../core/policy/sources.ts";
import { readPolicyFile } from "../../infra/policy/files.ts";
import { printJsonLines, printLines, printWarning } from "../../infra/terminal.ts";
import { findBranches, replayFactSources } from "../local/default-branch.ts";
import { localGathering, withEvidence } from "../local/local-evidence.ts";
import { type LocalOptions, withGivenRepository } from "../local/local-repository.ts";
import { readHistory, revisionOf } from "../local/read-history.ts";
import { allLines } from "./replay-lines.ts";
import { replayReport } from "./replay-summary.ts";

export interface ReplayOptions extends EvidenceOptions, LocalOptions {
  policy?: string;
  defaultBranch?: string;
  format: "text" | "jsonl";
  all?: boolean;
}

export function replay(branch: string | undefined, options: ReplayOptions): Promise<number> {
  if (options.all && options.format === "text") {
    throw new UserError("--all prints a line for each change, so it needs --format jsonl.");
  }
  return withGivenRepository(options, async (local) => {
    const given = options.policy === undefined ? undefined : readPolicyFile(options.policy, local.basePolicy);
    for (const warning of given ? ignoredWarnings(given) : []) printWarning(`${options.policy}, ${warning}.`);
    const { revision, tip } = await revisionOf(local, branch);
    const branches = await findBranches(local.gitDir, revision, options.defaultBranch);
    const sources = await replayFactSources(local, branches);
    const policy = given ?? (await local.policyAt(tip));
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
