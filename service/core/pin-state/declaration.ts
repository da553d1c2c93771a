import type { PinEvent } from "../ledger/ledger.ts";
import { isAutomation, mayRollBack } from "../policy/writers.ts";
import type { ValueChange } from "./value-change.ts";

/** What declares one change a rollback. */
export interface Declaration {
  reason: string;
  /** Only automation's subject says so. CI often copies that from the source, so it sets and passes no hold. */
  isWeak: boolean;
}

/** The declaration of a change, whoever pushed it. A subject covers a change only if it `goesBack`. */
export function declarationOf(change: ValueChange, goesBack: () => boolean): Declaration | undefined {
  const { event, policy, settings } = change;
  if (event.allowed) return { reason: event.allowed.reason, isWeak: false };
  if (event.declared !== undefined) return { reason: event.declared, isWeak: false };
  if (!event.subjects || settings.declare === "explicit" || !goesBack()) return undefined;
  const pusher = subjectPusher(event);
  // A merge's own subject declares by itself. Those of the commits that it brings declare only together.
  const chains = [event.subjects.filter((it) => it.standsAlone), event.subjects.filter((it) => !it.standsAlone)];
  const declarations = chains.flatMap((chain) => {
    const reason = chain.at(-1)?.text;
    const automated = chain.filter(({ author }) => isAutomation(policy, { ...author, pusher }));
    const declares = reason !== undefined && automated.every(({ leads }) => leads);
    return declares ? [{ reason, isWeak: automated.length > 0 }] : [];
  });
  return declarations.find(({ isWeak }) => !isWeak) ?? declarations[0];
}

/** Who pushed the commits, if that is known. A merge bot did not, so it does not make their subjects automation's. */
function subjectPusher({ declaredBy, step }: PinEvent): string | undefined {
  return declaredBy ?? (step.merged ? undefined : step.writer.pusher);
}

/** The account that `rollbackBy` must match: the change's pusher, or whoever declared it in the pusher's place. */
export function declarerOf({ declaredBy, step }: PinEvent): string | undefined {
  return declaredBy ?? step.writer.pusher;
}

export function isPermitted({ event, settings }: Pick<ValueChange, "event" | "settings">): boolean {
  return event.allowed !== undefined || mayRollBack(settings.rollbackBy, declarerOf(event));
}

/** For a change that has landed, an unknown pusher is trusted, since commits from before the gate have no pusher. */
export function isTrusted(change: ValueChange): boolean {
  return declarerOf(change.event) === undefined || isPermitted(change);
}
