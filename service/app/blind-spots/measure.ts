import { type BlindSpot, type Coverage, guardedChanges, mergeSpots } from "../../core/blind-spots/coverage.ts";
import { suggestEntries } from "../../core/blind-spots/suggest.ts";
import { outlineOf } from "../../core/blind-spots/tokens.ts";
import type { UnseenChange } from "../../core/blind-spots/unseen.ts";
import { groupBy } from "../../core/group-by.ts";
import type { Ledger, LedgerEntry } from "../../core/ledger/ledger.ts";
import { decodeText } from "../../core/pins/text.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { automatedSteps } from "./automated.ts";
import { type StepAfter, scanSteps } from "./scan.ts";

/** Enough for a steady share, and old layouts say little about what is guarded today. */
const RECENT_COMMITS = 5000;
/** Each costs a few parses of its file. Rarer ones count towards the share, but get no entry. */
const MAX_SITES = 2000;

/** One line of one file, with its latest change. */
interface Site {
  count: number;
  change: UnseenChange;
  blob: string;
}

/** Leaves out a branch's first commit, which changes nothing. */
export function stepsAfter(entries: LedgerEntry[]): StepAfter[] {
  return entries.flatMap(({ step, previous }) => (previous ? [{ step, previous: previous.step.commit }] : []));
}

export function recentCoverage(repository: Repository, policy: Policy, ledger: Ledger): Promise<Coverage> {
  const entries = ledger.entriesAfter(ledger.length - RECENT_COMMITS);
  const extent = { commits: entries.length, isPartial: entries.length < ledger.length };
  return measureCoverage(repository, policy, stepsAfter(entries), extent);
}

export async function measureCoverage(
  repository: Repository,
  policy: Policy,
  steps: StepAfter[],
  extent: Pick<Coverage, "commits" | "isPartial">,
): Promise<Coverage> {
  const automated = await automatedSteps(repository, policy, steps);
  const counts = await countChanges(repository, policy, automated);
  if (counts.guarded + counts.unguarded > 0) return { ...extent, ...counts, isOfAllWriters: false };
  return { ...extent, ...(await countChanges(repository, policy, steps)), isOfAllWriters: true };
}

async function countChanges(
  repository: Repository,
  policy: Policy,
  steps: StepAfter[],
): Promise<Omit<Coverage, "commits" | "isPartial" | "isOfAllWriters">> {
  const sites = new Map<string, Site>();
  let [unguarded, unread] = [0, 0];
  for await (const { blob, changes } of scanSteps(repository, policy, steps)) {
    if (!changes) unread++;
    for (const change of changes ?? []) {
      unguarded++;
      const key = `${change.file}\0${change.line}\0${outlineOf(change.text)}`;
      // A copy, since a part of a string keeps the whole file's text in memory.
      sites.set(key, { count: (sites.get(key)?.count ?? 0) + 1, change: structuredClone(change), blob });
    }
  }
  const frequent = [...sites.values()].sort((a, b) => b.count - a.count).slice(0, MAX_SITES);
  const guarded = guardedChanges(
    policy,
    steps.map(({ step }) => step),
  );
  return { ...guarded, unguarded, unread, spots: mergeSpots(await spotsOf(repository, frequent)) };
}

async function spotsOf(repository: Repository, sites: Site[]): Promise<BlindSpot[]> {
  const spots: BlindSpot[] = [];
  for (const group of groupBy(sites, ({ blob, change }) => `${blob} ${change.file}`).values()) {
    const [first] = group;
    if (!first) continue;
    const [object] = await repository.objects([first.blob]);
    const text = (object?.content && decodeText(object.content)) ?? "";
    const changes = group.map(({ change }) => change);
    const entries = suggestEntries(first.change.file, text, changes);
    for (const [index, { count, change }] of group.entries()) {
      spots.push({ count, files: [change.file], example: change, entry: entries[index] });
    }
  }
  return spots;
}
