import type { Attribution } from "../../core/ledger/attribution.ts";
import { addressOf, type Ledger } from "../../core/ledger/ledger.ts";
import { setsValue } from "../../core/pin-state/value-change.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import type { PinUpdate, QueuedUpdates } from "../../infra/store/autocommit-store.ts";

/** `pushed` is when the writer pushed the change. Earlier releases did not store it. */
export type TimedAttribution = (Attribution[number] & { pushed?: number })[];

export interface Attributions {
  attribution(commit: string): Promise<TimedAttribution | undefined>;
}

/**
 * How long a branch's ledger was at the time of a push made on top of `base`. `tipThen` is the branch's tip at that
 * time, if the host can tell. In doubt, a step counts as later.
 */
export function positionAt(ledger: Ledger, base: string, time: number, tipThen?: string): number {
  const least = ledger.positionOf(base) ?? 0;
  const known = tipThen ? ledger.positionOf(tipThen) : undefined;
  if (known !== undefined) return Math.max(known, least);
  let entry = ledger.last;
  while (entry && entry.position > least && entry.clock >= time) entry = entry.previous;
  return entry?.position ?? 0;
}

interface LandedChange {
  position: number;
  /** For one of the service's own commits, when the writer pushed it. */
  pushed: number;
}

/** The changes that a branch has had since the updates in a queue were pushed. */
export class LaterChanges {
  private constructor(
    private readonly ledger: Ledger,
    private readonly byPin: Map<object, LandedChange[]>,
  ) {}

  static async load(ledger: Ledger, attributions: Attributions, queue: QueuedUpdates[]): Promise<LaterChanges> {
    const earliest = queue.reduce((min, it) => Math.min(min, positionOf(ledger, it, it.updates[0])), ledger.length);
    const byPin = new Map<object, LandedChange[]>();
    for (const { step, position, events } of ledger.entriesAfter(earliest)) {
      const own = step.autocommit ? ((await attributions.attribution(step.commit)) ?? []) : undefined;
      const times = own && new Map(own.map((it) => [addressOf(it), it.pushed]));
      for (const { identity, pin } of events.filter(setsValue)) {
        const pushed = times ? (times.get(addressOf(pin)) ?? 0) : Number.POSITIVE_INFINITY;
        byPin.set(identity, [...(byPin.get(identity) ?? []), { position, pushed }]);
      }
    }
    return new LaterChanges(ledger, byPin);
  }

  /** Whether the pin has changed since this update was pushed. Landing an earlier push is no later change. */
  has(queued: QueuedUpdates, update: PinUpdate, current: PlacedPin): boolean {
    const since = positionOf(this.ledger, queued, update);
    const changes = this.byPin.get(this.ledger.latest(current)?.identity ?? {}) ?? [];
    return changes.some(({ position, pushed }) => position > since && pushed > queued.time);
  }
}

function positionOf(ledger: Ledger, { base, time }: QueuedUpdates, update: PinUpdate | undefined): number {
  return update?.pushedAt ?? positionAt(ledger, base, time);
}
