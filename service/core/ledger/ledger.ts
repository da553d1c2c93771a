import { groupBy } from "../group-by.ts";
import type { PlacedPin } from "../pins/types.ts";
import type { RollbackSubject } from "./declaration.ts";
import { afterEdits, type NamedPolicies, type Selector, selectorIn } from "./image-policies.ts";
import { isSameWriter, shareWith } from "./sharing.ts";
import type { ImagePolicyEdit, PolicyEdit, Step, StepChange } from "./step.ts";
import { VersionedMap } from "./versioned-map.ts";

/** One thing that happened to one pin. Events never change, so forks of a ledger share them. */
export interface PinEvent {
  step: Step;
  /** The pin after the event or, if it was deleted, its last state. */
  pin: PlacedPin;
  deleted: boolean;
  /** The reason of an explicit declaration. `PinState.declarationOf` also weighs the subjects. */
  declared: string | undefined;
  subjects?: RollbackSubject[];
  labelled?: true;
  /** Set where the declarer is known apart from the push: who labelled a pull request, or pushed its commits. */
  declaredBy?: string;
  waited?: true;
  /** The ImagePolicy that the pin's marker named before the step. */
  selector?: Selector;
  previous: PinEvent | undefined;
  /** The same object for all events of one pin, wherever it moves. */
  identity: object;
}

/** A step, with its position on a branch. */
export interface LedgerEntry {
  step: Step;
  /** The number of steps up to and including this one. */
  position: number;
  events: PinEvent[];
  /** The latest time of this or any earlier step. Unlike commit dates, it never goes backwards. */
  clock: number;
  previous: LedgerEntry | undefined;
}

export interface PolicyVersion {
  edit: PolicyEdit;
  commit: string;
  previous: PolicyVersion | undefined;
}

const POLICY_KEY = "policy";

/** A pin's file and key as one string, for use as a map key. */
export function addressOf({ file, key }: Pick<PlacedPin, "file" | "key">): string {
  return `${file}\0${key}`;
}

/** One branch's history, indexed by pin. It only grows; a force push is one more step. */
export class Ledger {
  private readonly entries: LedgerEntry[] = [];
  private readonly positions: VersionedMap<number>;
  private readonly pins: VersionedMap<PinEvent>;
  private readonly policies: VersionedMap<PolicyVersion>;
  private readonly imagePolicies: VersionedMap<NamedPolicies>;

  constructor(private readonly origin?: { ledger: Ledger; position: number }) {
    this.positions = origin?.ledger.positions.fork(origin.position) ?? new VersionedMap();
    this.pins = origin?.ledger.pins.fork(origin.position) ?? new VersionedMap();
    this.policies = origin?.ledger.policies.fork(origin.position) ?? new VersionedMap();
    this.imagePolicies = origin?.ledger.imagePolicies.fork(origin.position) ?? new VersionedMap();
  }

  get length(): number {
    return (this.origin?.position ?? 0) + this.entries.length;
  }

  get last(): LedgerEntry | undefined {
    return this.entryAt(this.length);
  }

  get tip(): string | undefined {
    return this.last?.step.commit;
  }

  get policy(): PolicyVersion | undefined {
    return this.policies.get(POLICY_KEY, this.length);
  }

  /** The latest position at which this commit was the branch's tip. */
  positionOf(commit: string): number | undefined {
    return this.positions.get(commit, this.length);
  }

  /** Oldest first. */
  entriesAfter(position: number): LedgerEntry[] {
    const entries: LedgerEntry[] = [];
    for (let entry = this.last; entry && entry.position > position; entry = entry.previous) entries.push(entry);
    return entries.reverse();
  }

  latest(address: Pick<PlacedPin, "file" | "key">): PinEvent | undefined {
    return this.pins.get(addressOf(address), this.length);
  }

  /** The last event of each pin, deleted ones too. */
  latestEvents(): PinEvent[] {
    return this.pins.values(this.length);
  }

  /** `marker` is `namespace:name`. */
  selectorFor(marker: string | undefined): Selector | undefined {
    const [namespace = "", name] = marker?.split(":") ?? [];
    return name === undefined ? undefined : selectorIn(this.imagePolicies.get(name, this.length), namespace);
  }

  /** Returns an independent ledger with this one's steps up to `position`. Nothing is copied. */
  fork(position: number = this.length): Ledger {
    return new Ledger({ ledger: this, position });
  }

  append(step: Step): LedgerEntry {
    const previous = this.last;
    const position = this.length + 1;
    if (previous && isSameWriter(previous.step.writer, step.writer)) step.writer = previous.step.writer;
    const events = this.recordChanges(step, position);
    if (step.policy) {
      this.policies.set(POLICY_KEY, position, { edit: step.policy, commit: step.commit, previous: this.policy });
    }
    if (step.imagePolicies) this.editImagePolicies(step.imagePolicies, step, position);
    this.positions.set(step.commit, position, position);
    const entry = { step, position, events, clock: Math.max(step.time, previous?.clock ?? 0), previous };
    this.entries.push(entry);
    return entry;
  }

  private recordChanges(step: Step, position: number): PinEvent[] {
    const { changes } = step;
    const stays = ({ before, after }: StepChange): boolean =>
      before?.file === after?.file && before?.key === after?.key;
    const leaving = new Set<string>();
    const allStay = changes.every(stays);
    if (!allStay) for (const { before } of changes) if (before) leaving.add(addressOf(before));
    const events = changes
      .map((change) => this.eventOf(change.writer ? { ...step, writer: change.writer } : step, change, leaving))
      .filter((event) => event !== undefined);
    // Pins may swap places, so clear every old address before setting the new ones.
    for (const address of leaving) this.pins.set(address, position, undefined);
    for (const event of events) if (event.deleted) this.pins.set(addressOf(event.pin), position, event);
    for (const event of events) if (!event.deleted) this.pins.set(addressOf(event.pin), position, event);
    const endings = events.flatMap((event) =>
      event.pin.ends && !event.deleted ? [{ ...event, deleted: true, previous: event }] : [],
    );
    for (const event of endings) this.pins.set(addressOf(event.pin), position, event);
    // Copying also saves memory: an array that was grown keeps room for 16 more items.
    return events.concat(endings);
  }

  private editImagePolicies(edits: ImagePolicyEdit[], step: Step, position: number): void {
    for (const [name, own] of groupBy(edits, (edit) => edit.name)) {
      this.imagePolicies.set(name, position, afterEdits(this.imagePolicies.get(name, this.length), own, step));
    }
  }

  private entryAt(position: number): LedgerEntry | undefined {
    const own = position - (this.origin?.position ?? 0);
    return own > 0 ? this.entries[own - 1] : this.origin?.ledger.entryAt(position);
  }

  private eventOf(step: Step, change: StepChange, leaving: Set<string>): PinEvent | undefined {
    const { before, after, declared, subjects, labelled, declaredBy, waited } = change;
    const pin = after ?? before;
    if (!pin) return undefined;
    const isTakenOver = !before && leaving.has(addressOf(pin));
    const previous = before ? this.eventHolding(before) : isTakenOver ? undefined : this.latest(pin);
    if (previous) shareWith(previous.pin, change);
    const identity = previous?.identity ?? {};
    const selector = this.selectorFor(pin.marker);
    return {
      step,
      pin,
      deleted: !after,
      declared: declared ?? step.declared,
      subjects,
      labelled,
      declaredBy,
      waited,
      selector,
      previous,
      identity,
    };
  }

  /**
   * Returns the event that gave the pin this value. Some values were never recorded: a newer release finds more pins,
   * and an overlay inherits its base's tag. Those get a placeholder event with the value that git shows.
   */
  private eventHolding(pin: PlacedPin): PinEvent {
    const recorded = this.latest(pin);
    if (recorded && !recorded.deleted && recorded.pin.tag === pin.tag && recorded.pin.digest === pin.digest)
      return recorded;
    const step = { commit: this.tip ?? "", writer: { name: "", email: "" }, time: 0, changes: [] };
    return { step, pin, deleted: false, declared: undefined, previous: recorded, identity: recorded?.identity ?? {} };
  }
}

/** Whether this stands for a value that git showed, and that no recorded commit set. It has no time and no writer. */
export function isPlaceholder({ step }: PinEvent): boolean {
  return step.time === 0;
}

/** A pin's events up to this one, the latest first. */
export function historyOf(last: PinEvent): PinEvent[] {
  const events: PinEvent[] = [];
  for (let event: PinEvent | undefined = last; event; event = event.previous) events.push(event);
  return events;
}
