import { groupBy } from "../group-by.ts";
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
  if (event.declared !== undefined) return { reason: event.declared, isWeak: false };
  if (!event.subjects || settings.declare === "explicit" || !goesBack()) return undefined;
  const pusher = subjectPusher(event);
  const declarations = [...groupBy(event.subjects, ({ standsAlone }) => String(standsAlone)).values()].flatMap(
    (chain) => {
      const automated = chain.filter(({ author }) => isAutomation(policy, { ...author, pusher }));
      const reason = chain.at(-1)?.text ?? "";
      return automated.every(({ leads }) => leads) ? [{ reason, isWeak: automated.length > 0 }] : [];
    },
  );
  return declarations.find(({ isWeak }) => !isWeak) ?? declarations[0];
}

/** Who pushed the commits, if that is known. A merge bot did not, so it does not make their subjects automation's. */
function subjectPusher({ declaredBy, step }: PinEvent): string | undefined {
  return declaredBy ?? (step.merged ? undefined : step.writer.pusher);
}

/** Whether `rollbackBy` matches the change's pusher, or whoever declared it in the pusher's place. */
export function isPermitted({ event, settings }: ValueChange): boolean {
  return mayRollBack(settings.rollbackBy, event.declarer);
}

/** For a change that has landed, an unknown pusher is trusted, since commits from before the gate have no pusher. */
export function isTrusted(change: ValueChange): boolean {
  return change.event.declarer === undefined || isPermitted(change);
}
