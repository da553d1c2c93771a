import { groupBy } from "../group-by.ts";
import type { LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import { isUnseenRewind } from "../ledger/step.ts";
import { isIgnored, kindModeOf } from "../policy/settings.ts";
import type { Policy, Writer } from "../policy/types.ts";
import { compete, isAutomation } from "../policy/writers.ts";
import { changesValue } from "./value-change.ts";

/** Which of automation's changes make another change wait. */
export interface Wait {
  duration: number;
  scope: "pin" | "file" | "branch";
  /** `competing` leaves out the waiting writer's own changes, and the service's commits. */
  after: "any" | "competing";
}

/**
 * Compares in both directions, since commit dates can run backwards. A far-future date must not cause an endless wait.
 */
export function isWithin(duration: number, time: number, now: number): boolean {
  return Math.abs(now - time) < duration;
}

/** Automation's changes just before one push. Searches are shared, so that a push costs no more than its pins. */
export class RecentChanges {
  /** For each pin that the push changes more than once, its last event before the push. */
  private readonly starts = new Map<object, PinEvent | undefined>();
  private readonly byFile = new Map<number, Map<string, PinEvent[]>>();
  private readonly found = new Map<string, PinEvent | undefined>();

  constructor(
    private readonly last: LedgerEntry | undefined,
    private readonly policy: Policy,
  ) {}

  /** The latest change that `waiting` must wait for. A pin whose kind is not enforced makes no other pin wait. */
  latest(waiting: PinEvent, wait: Wait): PinEvent | undefined {
    const { previous, pin, identity } = waiting;
    const place = previous?.takesOver;
    let latest = this.ofPin(previous, waiting, wait);
    if (place && place.identity !== identity) latest = later(latest, this.ofPin(place, waiting, wait));
    if (wait.scope === "branch") return later(latest, this.ofOthers(undefined, waiting, wait));
    if (wait.scope === "pin") return latest;
    for (const file of new Set([pin.file, previous?.pin.file ?? pin.file])) {
      latest = later(latest, this.ofOthers(file, waiting, wait));
    }
    return latest;
  }

  private ofPin(from: PinEvent | undefined, waiting: PinEvent, wait: Wait): PinEvent | undefined {
    const since = waiting.step.time - wait.duration;
    let event = from && this.beforePush(from);
    while (event && event.entry.clock > since) {
      if (this.delays(event, waiting, wait)) return event;
      event = this.isRival(event.step.writer, waiting, wait) ? event.previous : event.previousByOther;
    }
    return undefined;
  }

  private beforePush(from: PinEvent): PinEvent | undefined {
    const end = this.last?.position ?? 0;
    if (from.entry.position <= end) return from;
    if (!this.starts.has(from.identity)) {
      let event: PinEvent | undefined = from;
      while (event && event.entry.position > end) event = event.previous;
      this.starts.set(from.identity, event);
    }
    return this.starts.get(from.identity);
  }

  /** With no `file`, on the whole branch. */
  private ofOthers(file: string | undefined, waiting: PinEvent, wait: Wait): PinEvent | undefined {
    const { time, writer } = waiting.step;
    const key = JSON.stringify([file, time, writer, wait.duration, wait.after]);
    if (this.found.has(key)) return this.found.get(key);
    const events = file === undefined ? this.after(time - wait.duration) : this.inFile(file, time - wait.duration);
    let found: PinEvent | undefined;
    for (const event of events) {
      if (!this.delays(event, waiting, wait) || kindModeOf(this.policy, event.pin) !== "enforce") continue;
      found = event;
      break;
    }
    this.found.set(key, found);
    return found;
  }

  private inFile(file: string, since: number): PinEvent[] {
    const byFile = this.byFile.get(since) ?? groupBy(this.after(since), ({ pin }) => pin.file);
    this.byFile.set(since, byFile);
    return byFile.get(file) ?? [];
  }

  /** The latest step's first. */
  private *after(since: number): Iterable<PinEvent> {
    for (let entry = this.last; entry && entry.clock > since; entry = entry.previous) yield* entry.events;
  }

  private isRival(writer: Writer, waiting: PinEvent, { after }: Wait): boolean {
    return (after === "any" || compete(writer, waiting.step.writer)) && isAutomation(this.policy, writer);
  }

  private delays(event: PinEvent, waiting: PinEvent, wait: Wait): boolean {
    const { step, pin, restored } = event;
    if (!isWithin(wait.duration, step.time, waiting.step.time) || !changesValue(event)) return false;
    // No writer was at work just now in a rewind, or in the commits that undo it.
    if (restored || isUnseenRewind(step) || (step.autocommit && wait.after === "competing")) return false;
    return this.isRival(step.writer, waiting, wait) && !isIgnored(this.policy, pin.file);
  }
}

/** Of two in one step, the first. */
function later(a: PinEvent | undefined, b: PinEvent | undefined): PinEvent | undefined {
  return b && b.entry.position > (a?.entry.position ?? 0) ? b : a;
}
