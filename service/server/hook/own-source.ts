import { ownCommitsOf } from "../../app/gate/own-commits.ts";
import type { RepoSession } from "../../app/gate/session.ts";
import type { HookRequest } from "./request.ts";

/**
 * While a pusher waits, a replica asks only for the latest commits. This gets the rest afterwards, so that later pushes
 * need no further round. Undefined when it has them, or no pin has asked for them.
 */
export async function needsForOwnSource(
  session: RepoSession,
  { answered }: HookRequest,
): Promise<string[] | undefined> {
  const { own } = session.handle.evidence;
  const { defaultBranch, tips } = session.view;
  const tip = tips.get(defaultBranch);
  if (!own.isCutOff || !tip) return undefined;
  if (!answered.some((need) => /^commits \w+$/.test(need))) return [...answered, `commits ${tip}`];
  await own.read(ownCommitsOf(session, defaultBranch, tip), []);
  return undefined;
}
