import { declaredChangesIn, withDeclaredChanges } from "../../app/gate/declared-changes.ts";
import { asPersons, readPullRequest, withTheirPulls } from "../../app/gate/pull-request.ts";
import { labelNote, type RollbackLabel, withLabel } from "../../app/gate/rollback-label.ts";
import type { CommitSource } from "../../app/gate/session.ts";
import { groupBy } from "../../core/group-by.ts";
import type { Finding } from "../../core/judge/finding.ts";
import { asPushed, type Step } from "../../core/ledger/step.ts";
import type { Policy } from "../../core/policy/types.ts";
import { isAutomation } from "../../core/policy/writers.ts";

/** A pull request that the checked commits come from. */
export interface CheckedPull {
  head: string;
  label?: RollbackLabel;
  /** For one in a merge group: the last commit that it became, and who pushed its head. */
  queued?: { commit: string; pusher: string | undefined };
}

/** Adds to steps what is known of their pull requests, and keeps which steps those are. */
export class CheckedPulls {
  private readonly commits = new Map<CheckedPull, string[]>();

  constructor(private readonly pulls: CheckedPull[]) {}

  async amend(source: CommitSource, base: string, steps: Step[], policy: Policy): Promise<Step[]> {
    const byLastCommit = new Map(this.pulls.map((it) => [it.queued?.commit ?? steps.at(-1)?.commit ?? "", it]));
    const amended: Step[][] = [];
    const runs = groupBy(withTheirPulls(steps, byLastCommit), ([, pull]) => pull?.queued?.commit ?? "");
    for (const run of runs.values()) {
      const pull = run[0]?.[1];
      let own = run.map(([step]) => step);
      if (pull?.queued) own = await asInItsPull(source, base, own, policy, pull);
      if (pull?.label) own = await withLabel(source, own, policy, { base, head: pull.head, label: pull.label });
      if (pull)
        this.commits.set(
          pull,
          own.map(({ commit }) => commit),
        );
      amended.push(own);
    }
    return amended.flat();
  }

  /** Says why each label did not let its pull request through. */
  warnings(findings: Finding[], { rollbackBy }: Policy): string[] {
    const refused = new Set(
      findings.filter((it) => it.level === "refuse" && it.rule !== "policy").map((it) => it.commit),
    );
    return [...this.commits].flatMap(([{ label, head }, commits]) =>
      label && commits.some((commit) => refused.has(commit)) ? [labelNote(label, head, rollbackBy)] : [],
    );
  }
}

/** A merge queue may squash a pull request's messages away, and its sender may be a merge bot. */
async function asInItsPull(
  source: CommitSource,
  base: string,
  steps: Step[],
  policy: Policy,
  { head, queued }: CheckedPull,
): Promise<Step[]> {
  const read = asPushed(await readPullRequest(source, base, head, policy), { time: 0, pusher: queued?.pusher });
  const declared = withDeclaredChanges(steps, declaredChangesIn(read, policy));
  const writer = read[0]?.writer;
  if (!writer?.pusher || isAutomation(policy, writer)) return declared;
  return declared.map((step) => asPersons(step, writer, step.commit === queued?.commit));
}
