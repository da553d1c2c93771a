import type { LocalRepository, OnProgress } from "../../cli/local/local-repository.ts";
import { UserError } from "../../core/errors.ts";
import { counted } from "../../core/format/text.ts";
import type { Finding } from "../../core/judge/finding.ts";
import { judgePush } from "../../core/judge/judge.ts";
import { asPushed, type PushFacts, type Step } from "../../core/ledger/step.ts";
import { MAX_JUDGED_COMMITS } from "../../core/limits.ts";
import type { Policy } from "../../core/policy/types.ts";
import { type PolicyInForce, policyInForce } from "../../core/policy-file/in-force.ts";
import { merge, whyNotMerged, withScratch } from "../../infra/git/merge.ts";
import { hasAncestor, isCutOff } from "../../infra/git/revisions.ts";
import { withCurrentLines } from "../history/current-lines.ts";
import type { KnownGaps } from "../history/file-reader.ts";
import { mainline } from "../history/mainline.ts";

export interface Landing {
  way: "push" | "merge" | "already-landed";
  findings: Finding[];
  invalidPolicy?: PolicyInForce["invalid"];
}

export interface Proposed {
  base: string;
  head: string;
  /** Judge it as one merge, even if `head` contains `base`. */
  asMerge?: boolean;
  /** Adds declarations that git does not hold. */
  amend?: (steps: Step[], policy: Policy) => Step[];
}

export const HOW_TO_UNSHALLOW =
  'Run "git fetch --unshallow", or set "fetch-depth: 0" on GitHub Actions or "GIT_DEPTH: 0" on GitLab.';

/** Judges one commit landing on another, now. Where it cannot decide, it throws. */
export async function judgeLanding(
  local: LocalRepository,
  { base, head, asMerge, amend }: Proposed,
  facts: Omit<PushFacts, "time">,
  progress?: OnProgress,
): Promise<Landing> {
  if (await hasAncestor(local.gitDir, base, head)) return { way: "already-landed", findings: [] };
  if (await isCutOff(local.repository, [base, head])) {
    throw new UserError(`This clone is shallow, and floors come from the whole history. ${HOW_TO_UNSHALLOW}`);
  }
  const gaps = { whole: true };
  const way = !asMerge && (await hasAncestor(local.gitDir, head, base)) ? "push" : "merge";
  const steps = await (way === "push" ? pushedSteps : mergedSteps)(local, base, head, gaps);
  const ledger = await local.ledgerOf(base, progress, gaps);
  const { policy, invalid } = policyInForce(ledger.policy);
  const pushed = asPushed(steps, { ...facts, time: Date.now() });
  const { findings } = judgePush(ledger, amend?.(pushed, policy) ?? pushed, { policy });
  return {
    way,
    findings: way === "push" ? findings : await withCurrentLines(local.repository, head, findings),
    invalidPolicy: invalid,
  };
}

async function pushedSteps(local: LocalRepository, base: string, head: string, gaps: KnownGaps): Promise<Step[]> {
  const hops = await mainline(local.repository, base, head);
  if (hops.length > MAX_JUDGED_COMMITS) {
    const limit = MAX_JUDGED_COMMITS.toLocaleString("en");
    throw new UserError(
      `${counted(hops.length, "commit")} would land, over the limit of ${limit}. Land them in parts.`,
    );
  }
  return local.reader.read(local.repository, hops, gaps);
}

/** The merge is thrown away, so its step takes the id and the author of `head`. */
function mergedSteps(local: LocalRepository, base: string, head: string, gaps: KnownGaps): Promise<Step[]> {
  return withScratch(local.gitDir, async (scratch) => {
    const merged = await merge(scratch.gitDir, base, head);
    if (merged.kind !== "merged") throw new UserError(whyNotMerged(merged));
    const [tip] = await scratch.commits([head]);
    const steps = await local.reader.read(scratch, await mainline(scratch, base, merged.commit), gaps);
    return steps.map((step) => ({ ...step, commit: head, writer: tip?.author ?? step.writer }));
  });
}
