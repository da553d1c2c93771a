import type { RepoSession } from "../../app/gate/session.ts";
import type { Rereader } from "../../app/history/rereader.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import type { HookRequest } from "./request.ts";

/** Marks the request that carries the history. This works because hooks echo back a need that they do not recognize. */
const REREAD = "reread";

/**
 * The service cannot fetch from a hook's host, so it asks for the history when no pusher waits: after a push has
 * landed, or in a sync. Undefined when no reread is due.
 */
export async function needsForReread(
  rereader: Rereader,
  { handle, view }: RepoSession,
  { phase }: HookRequest,
  customPins: CustomPin[],
): Promise<string[] | undefined> {
  const wanted = await rereader.wantedTips(handle, customPins);
  if (wanted.length === 0) return undefined;
  // A user asked for the sync, so it goes ahead even without the claim.
  if (!(await rereader.claim(handle, customPins)) && phase !== "sync") return undefined;
  // The tip of a deleted branch may be gone from the host, and `object` makes the hook say so.
  const current = new Set(view.tips.values());
  return [REREAD, ...wanted.flatMap((tip) => [`history ${tip}`, ...(current.has(tip) ? [] : [`object ${tip}`])])];
}

export function carriesHistory({ phase, answered }: HookRequest): boolean {
  return phase !== "pre-receive" && answered.includes(REREAD);
}

/** Only a sync waits for the reread to end. */
export async function rereadSent(
  rereader: Rereader,
  { handle, repository }: RepoSession,
  { phase, answered, sizes }: HookRequest,
  customPins: CustomPin[],
): Promise<void> {
  const sent = answered.flatMap((need) => /^history ([0-9a-f]{40,64})$/.exec(need)?.[1] ?? []);
  const gone = sent.filter((tip) => sizes.has(tip) && sizes.get(tip) === undefined);
  const tips = sent.filter((tip) => !gone.includes(tip));
  // A sync may run in a clone, which need not have every branch that the host has.
  const options = { final: true, customPins };
  const done = rereader.start(handle, { repository, options, tips, gone: phase === "sync" ? [] : gone });
  if (phase === "sync") await done;
}
