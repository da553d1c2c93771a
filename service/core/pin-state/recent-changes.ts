import type { LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import { isSameWriter } from "../ledger/sharing.ts";
import { isUnseenRewind } from "../ledger/step.ts";
import { isIgnored, kindModeOf } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import { compete, isAutomation } from "../policy/writers.ts";
import { changesValue } from "./value-change.ts";

/** Which of automation's changes make another change wait. */
export interface Wait {
  duration: number;
  scope: "pin" | "file" | "branch";
  /** `competing` leaves out the waiting writer's own changes, and the service's commits. */
  after: "any" | "competing";
}

/** A list of changes, the latest first. */
interface Link {
  event: PinEvent;
  previous: Link | undefined;
  /** Lets a search pass over one writer's run of changes. */
  previousByOther: Link | undefined;
}

const BRANCH = Symbol("branch");
/** A pin's identity, a file's path, or the branch. */
type Scope = object | string | typeof BRANCH;

/**
 * Compares in both directions, since commit dates can run backwards. A far-future date must not cause an endless wait.
 */
export function isWithin(duration: number, time: number, now: number): boolean {
  return Math.abs(now - time) < duration;
}

/** An index of automation's latest changes on one branch. It is cheapest when asked about later and later entries. */
export class RecentChanges {
  private readonly lists = new Map<Scope, Link>();
  /** The index has the entries up to this one whose clock is later than `since`. */
  private last: LedgerEntry | undefined;
  private since = Number.POSITIVE_INFINITY;

  constructor(private readonly policy: Policy) {}

  /** The latest change up to `last` that `waiting` must wait for. */
  latest(last: LedgerEntry, waiting: PinEvent, wait: Wait): PinEvent | undefined {
    const since = waiting.step.time - wait.duration;
    if (wait.duration === 0 || last.clock <= since) return undefined;
    this.cover(last, since);
    const { identity, pin, previous } = waiting;
    const scopes: (Scope | undefined)[] = [identity, previous?.takesOver?.identity];
    if (wait.scope === "file") scopes.push(pin.file, previous?.pin.file);
    if (wait.scope === "branch") scopes.push(BRANCH);
    let latest: PinEvent | undefined;
    for (const scope of scopes) {
      const found = scope === undefined ? undefined : search(this.lists.get(scope), waiting, wait);
      if (found && found.entry.position > (latest?.entry.position ?? 0)) latest = found;
    }
    return latest;
  }

  private cover(last: LedgerEntry, since: number): void {
    const known = this.last;
    const isTooShort = since < this.since;
    if (known === last && !isTooShort) return;
    if (!known || isTooShort || known.position > last.position || known.clock <= since) {
      // Dates may go on running backwards. Reaching twice as far as needed keeps this from happening at each entry.
      this.since = known && isTooShort ? since - (last.clock - since) : since;
      this.last = undefined;
      this.lists.clear();
    }
    const fresh: LedgerEntry[] = [];
    let entry: LedgerEntry | undefined = last;
    for (; entry && entry !== this.last && entry.clock > this.since; entry = entry.previous) fresh.push(entry);
    // Of one step's changes, the first is found first.
    for (const { events } of fresh.reverse()) for (const event of events.toReversed()) this.add(event);
    this.last = last;
  }

  private add(event: PinEvent): void {
    const { policy } = this;
    const { step, pin, identity, restored } = event;
    // No writer was at work just now in a rewind, or in the commits that undo it.
    if (!changesValue(event) || restored || isUnseenRewind(step)) return;
    if (!isAutomation(policy, step.writer) || isIgnored(policy, pin.file)) return;
    // A pin whose kind is not enforced makes no other pin wait.
    const scopes: Scope[] = kindModeOf(policy, pin) === "enforce" ? [identity, pin.file, BRANCH] : [identity];
    for (const scope of scopes) {
      const previous = this.lists.get(scope);
      const continuesRun = previous && isSameWriter(previous.event.step.writer, step.writer);
      this.lists.set(scope, { event, previous, previousByOther: continuesRun ? previous.previousByOther : previous });
    }
  }
}

function search(list: Link | undefined, waiting: PinEvent, { duration, after }: Wait): PinEvent | undefined {
  const { time: now, writer } = waiting.step;
  for (let link = list; link && link.event.entry.clock > now - duration; ) {
    const { step } = link.event;
    const isRival = after === "any" || compete(step.writer, writer);
    if (isRival && (after === "any" || !step.autocommit) && isWithin(duration, step.time, now)) return link.event;
    link = isRival ? link.previous : link.previousByOther;
  }
  return undefined;
}
