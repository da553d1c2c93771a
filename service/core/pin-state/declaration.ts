import type { PinEvent } from "../ledger/ledger.ts";
import { isAutomation, mayRollBack } from "../policy/writers.ts";
import type { ValueChange } from "./value-change.ts";

/** What declares one change a rollback. */
export interface Declaration {
  reason: string;
  /** Only automation's subject says so. CI often copies that from the source's commit, so it sets and passes no hold. */
  isWeak: boolean;
}

/** The declaration of a change, whoever pushed it. A subject covers a change only if it `goesBack`. */
export function declarationOf(change: ValueChange, goesBack: () => boolean): Declaration | undefined {
  const { event, policy, settings } = change;
  if (event.declared !== undefined) return { reason: event.declared, isWeak: false };
  const last = event.subjects?.at(-1);
  if (!last || settings.declare === "explicit" || !goesBack()) return undefined;
  const pusher = subjectPusher(event);
  const automated = event.subjects?.filter(({ author }) => isAutomation(policy, { ...author, pusher })) ?? [];
  return automated.every(({ leads }) => leads) ? { reason: last.text, isWeak: automated.length > 0 } : undefined;
}

/** Whoever merges a pull request did not write its subjects, so a merge bot does not make them automation's. */
function subjectPusher({ declarer, step }: PinEvent): string | undefined {
  return step.merged && declarer === step.writer.pusher ? undefined : declarer;
}

/** Whether `rollbackBy` matches the change's pusher, or whoever declared it in the pusher's place. */
export function isPermitted({ event, settings }: ValueChange): boolean {
  return mayRollBack(settings.rollbackBy, event.declarer);
}

/** For a change that has landed, an unknown pusher is trusted, since commits from before the gate have no pusher. */
export function isTrusted(change: ValueChange): boolean {
  return change.event.declarer === undefined || isPermitted(change);
}
