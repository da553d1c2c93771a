import { Judge } from "../../core/judge/judge.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { Facts } from "../../core/rules/rule.ts";
import type { LedgerStore } from "../../infra/store/ledger-store.ts";
import type { RepoState } from "./repo-state.ts";

export type { Judge };

/** For each fact, a function that fetches it for the steps that are about to be judged. Without one, it is unknown. */
export type FactSources = { [Name in keyof Facts]?: (steps: Step[]) => Promise<Facts[Name]> };

/** A branch's ledger, with the policy and facts that pushes to it are judged by. */
export interface JudgeTarget {
  ledger: Ledger;
  policy: Policy;
  sources: FactSources;
}

const UNKNOWN = { known: false } as const;

/** Every `Judge` is made here, so that the hook, forges, `check`, `replay`, salvage and intake cannot disagree. */
export async function prepareJudge({ ledger, policy, sources }: JudgeTarget, steps: Step[]): Promise<Judge> {
  return new Judge(ledger, policy, {
    refusedSince: (await sources.refusedSince?.(steps)) ?? UNKNOWN,
    policyCopies: (await sources.policyCopies?.(steps)) ?? UNKNOWN,
  });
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

/** A branch of a repository that the service guards. */
export function serviceTarget(store: LedgerStore, state: RepoState, branch: string, ledger: Ledger): JudgeTarget {
  const { policy, policyLedger } = state;
  const allowsAfter = [policy, ...policy.overrides].some(({ allowAfter }) => allowAfter);
  const sources: FactSources = {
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
