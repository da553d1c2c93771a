import type { NeedsFreshTips, NeedsObjects } from "../../app/gate/session.ts";
import type { KnownGaps } from "../../app/history/blobs.ts";
import type { HookRequest } from "./request.ts";

/** Most branches fork within this many commits, so older ones seldom have to be sent. */
const RECENT_COMMITS = 1000;

function historyNeed(base: string | undefined, tip: string): string {
  return base === undefined ? `history ${tip}` : `history ${tip} ${base}`;
}

export function gapsIn({ sizes, answered }: HookRequest, base: string | undefined, tip: string): KnownGaps {
  const sized = [...sizes].flatMap(([id, size]) => (size === undefined ? [] : [[id, size] as const]));
  const isAbsent = (id: string): boolean => sizes.get(id) === undefined;
  return {
    sizes: Object.fromEntries(sized),
    // The hook answers for a short id under the full one. If it is still missing, it was too large to send.
    absent: answered.flatMap((need) => /^object (.*)/.exec(need)?.[1] ?? []).filter(isAbsent),
    // A whole history came with every file that is within the limit.
    final: base === undefined && answered.includes(historyNeed(base, tip)),
  };
}

/**
 * What to ask the hook for, or undefined if it has already sent all that could help. Earlier needs are repeated,
 * since the next request may reach another replica.
 */
export function needsForObjects({ answered }: HookRequest, { lack, range }: NeedsObjects): string[] | undefined {
  const { objects = [], small = [], trees = [], ancestry = [] } = lack;
  const sent = new Set(answered);
  if (range && range.base === undefined) return unlessSent([historyNeed(undefined, range.tip)], answered);
  const wanted = [
    ...objects.map((id) => `object ${id}`),
    // A hook from before `small` echoes it and sends nothing.
    ...small.map((id) => (sent.has(`small ${id}`) ? `object ${id}` : `small ${id}`)),
    ...trees.map((id) => `tree ${id}`),
  ];
  if (range && trees.length + ancestry.length > 0) {
    wanted.push(historyNeed(range.base, range.tip), `object ${range.base}`, `tree ${range.base}`);
  }
  for (const id of ancestry) {
    const recent = `commits ${id} ${RECENT_COMMITS}`;
    wanted.push(sent.has(recent) ? `commits ${id}` : recent);
  }
  return unlessSent(wanted, answered);
}

export function needsForTips({ answered }: HookRequest, { branch, length }: NeedsFreshTips): string[] {
  return [...answered.filter((need) => !need.startsWith(`tips ${branch} `)), `tips ${branch} ${length}`];
}

/** The earlier needs with the wanted ones, or undefined if none of those is new. */
function unlessSent(wanted: string[], answered: string[]): string[] | undefined {
  const all = new Set([...answered, ...wanted]);
  return all.size > new Set(answered).size ? [...all] : undefined;
}
