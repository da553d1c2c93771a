import { actionsOn, type BranchActions } from "../../core/actions/types.ts";
import { hashesIn } from "../../core/evidence/hashes.ts";
import { NO_EVIDENCE } from "../../core/evidence/types.ts";
import { Judge } from "../../core/judge/judge.ts";
import type { Ledger, PinEvent } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import { sidesOf } from "../../core/pins/changes.ts";
import type { Policy, Writer } from "../../core/policy/types.ts";
import type { Facts } from "../../core/rules/rule.ts";
import { type GatherOptions, gatherEvidence } from "../evidence/gather.ts";
import type { RepoEvidence } from "../evidence/repo-evidence.ts";
import type { RepoHandle } from "../history/repositories.ts";
import type { RepoState } from "./repo-state.ts";

export type { Judge };

/** For each fact, a function that fetches it for the steps that are about to be judged. Without one, it is unknown. */
export type FactSources = { [Name in keyof Facts]?: (steps: Step[], target: JudgeTarget) => Promise<Facts[Name]> };

/** A branch's ledger, with the policy and facts that pushes to it are judged by. */
export interface JudgeTarget {
  ledger: Ledger;
  policy: Policy;
  sources: FactSources;
}

/** How long a job waits for sources and registries. */
const JOB_PATIENCE_MS = 15_000;
const UNKNOWN = { known: false } as const;

/** Every `Judge` is made here, so that the hook, forges, `check`, `replay`, salvage and intake cannot disagree. */
export async function prepareJudge(target: JudgeTarget, steps: Step[]): Promise<Judge> {
  const { ledger, policy, sources } = target;
  return new Judge(ledger, policy, {
    refusedSince: (await sources.refusedSince?.(steps, target)) ?? UNKNOWN,
    policyCopies: (await sources.policyCopies?.(steps, target)) ?? UNKNOWN,
    actions: (await sources.actions?.(steps, target)) ?? UNKNOWN,
    evidence: (await sources.evidence?.(steps, target)) ?? NO_EVIDENCE,
  });
}

/** Asks sources and registries about the steps' changes. */
export function evidenceSource(repository: RepoEvidence, options: GatherOptions): NonNullable<FactSources["evidence"]> {
  return (steps, target) => {
    const hasHash = ({ changes }: Step): boolean =>
      changes.flatMap(sidesOf).some(({ tag }) => hashesIn(tag).length > 0);
    const mayAsk = repository.outside.registries.allowsAny || steps.some(hasHash);
    return gatherEvidence(repository, target, mayAsk ? eventsOf(steps, target.ledger) : [], options);
  };
}

/** The steps are the ledger's last ones, as in a replay, or else follow on it. */
function eventsOf(steps: Step[], ledger: Ledger): PinEvent[] {
  const trial = ledger.fork();
  const haveLanded = steps.length > 0 && ledger.last?.step === steps.at(-1);
  const entries = haveLanded
    ? ledger.entriesAfter(ledger.length - steps.length)
    : steps.map((step) => trial.append(step));
  // A branch's first commit is not judged.
  return entries.flatMap(({ events, previous }) => (previous ? events : []));
}

/** `defaultBlobs` returns every policy file that the default branch has had. It is called only if a step needs it. */
export function policyCopiesSource(
  defaultBlobs: () => Promise<ReadonlySet<string> | undefined>,
): NonNullable<FactSources["policyCopies"]> {
  return async (steps) => {
    const edits = steps.filter(({ policy }) => policy?.blob);
    const blobs = edits.length > 0 ? await defaultBlobs() : new Set();
    if (!blobs) return UNKNOWN;
    return {
      known: true,
      value: new Set(edits.filter(({ policy }) => blobs.has(policy?.blob ?? "")).map(({ commit }) => commit)),
    };
  };
}

/**
 * A pull request lands under whoever merges it. Its check carries the allowances for its pins over to the merge, and
 * this does the same for those of whole files.
 */
function forMerger(actions: BranchActions, writer: Writer): BranchActions {
  const allowances = actions.allowances.map((it) => (it.rule && it.pullRequest !== undefined ? { ...it, writer } : it));
  return { ...actions, allowances };
}

/** A branch of a repository that the service guards. */
export function serviceTarget(
  handle: RepoHandle,
  state: RepoState,
  branch: string,
  ledger: Ledger,
  { own, until = Date.now() + JOB_PATIENCE_MS, isPush }: GatherOptions & { isPush?: boolean },
): JudgeTarget {
  const { store } = handle.ledgers;
  const { policy, policyLedger } = state;
  const allowsAfter = [policy, ...policy.overrides].some(({ allowAfter }) => allowAfter);
  const sources: FactSources = {
    evidence: evidenceSource(handle.evidence, { own, until }),
    async actions(steps) {
      // A forge's push is judged after it has landed, as of that moment.
      const actions = actionsOn(branch, await store.actions.since(steps[0]?.time ?? Date.now()));
      const writer = isPush ? steps.at(-1)?.writer : undefined;
      return { known: true, value: writer ? forMerger(actions, writer) : actions };
    },
    refusedSince: async () => ({ known: true, value: allowsAfter ? await store.refusedSince(branch) : new Map() }),
    policyCopies: policyCopiesSource(async () => {
      const blobs = new Set<string>();
      if (branch === state.policyBranch || branch === state.defaultBranch) return blobs;
      for (let version = policyLedger?.policy; version; version = version.previous) {
        if (version.edit.blob) blobs.add(version.edit.blob);
      }
      return blobs;
    }),
  };
  return { ledger, policy, sources };
}
