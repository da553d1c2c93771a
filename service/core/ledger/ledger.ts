import { groupBy } from "../group-by.ts";
import type { LedgerEntry, PinAddress, PinEvent } from "./entry.ts";
import type { FindNamed } from "./flux-repositories.ts";
import { afterEdits, type NamedPolicies, type Selector, selectorIn } from "./image-policies.ts";
import { type ShiftHistory, shiftedLine } from "./line-shifts.ts";
import { Places } from "./places.ts";
import { isSameWriter } from "./sharing.ts";
import { type ImagePolicyEdit, isUnseenRewind, type PolicyEdit, type Step } from "./step.ts";
import { VersionedMap } from "./versioned-map.ts";

export { addressOf, historyOf, isPlaceholder, type LedgerEntry, type PinEvent } from "./entry.ts";

export interface PolicyVersion {
  edit: PolicyEdit;
  commit: string;
  previous: PolicyVersion | undefined;
}

/** A forced step. */
interface Rewind {
  position: number;
  /** The position that it went back to, or 0 if the branch had never been at its commit. */
  target: number;
  /** False for an unseen rewind, and for a force push that only brings back what one lost. */
  isMeant: boolean;
  previous: Rewind | undefined;
}

/** The key of a map that has one value. */
const LATEST = "";

/** One branch's history, indexed by pin. It only grows; a force push is one more step. */
export class Ledger {
  private readonly entries: LedgerEntry[] = [];
  private readonly positions: VersionedMap<number>;
  private readonly places: Places;
  private readonly policies: VersionedMap<PolicyVersion>;
  private readonly imagePolicies: VersionedMap<NamedPolicies>;
  private readonly rewinds: VersionedMap<Rewind>;
  /** By file. */
  private readonly shifts: VersionedMap<ShiftHistory>;

  constructor(private readonly origin?: { ledger: Ledger; position: number }) {
    this.positions = origin?.ledger.positions.fork(origin.position) ?? new VersionedMap();
    this.places = origin?.ledger.places.fork(origin.position) ?? new Places();
    this.policies = origin?.ledger.policies.fork(origin.position) ?? new VersionedMap();
    this.imagePolicies = origin?.ledger.imagePolicies.fork(origin.position) ?? new VersionedMap();
    this.rewinds = origin?.ledger.rewinds.fork(origin.position) ?? new VersionedMap();
    this.shifts = origin?.ledger.shifts.fork(origin.position) ?? new VersionedMap();
  }

  get length(): number {
    return (this.origin?.position ?? 0) + this.entries.length;
  }

  get last(): LedgerEntry | undefined {
    return this.entries.at(-1) ?? this.origin?.ledger.entryAt(this.length);
  }

  get tip(): string | undefined {
    return this.last?.step.commit;
  }

  get policy(): PolicyVersion | undefined {
    return this.policies.get(LATEST, this.length);
  }

  /** The latest position at which this commit was the branch's tip. */
  positionOf(commit: string): number | undefined {
    return this.positions.get(commit, this.length);
  }

  /** For a commit that the branch lacks: whether it had it until an unseen rewind, and no force push removed it. */
  hasLost(commit: string): boolean {
    let rewind = this.rewinds.get(LATEST, this.length);
    const position = rewind && this.positionOf(commit);
    if (position === undefined) return false;
    let isLost = false;
    for (; rewind && rewind.position > position; rewind = rewind.previous) {
      if (rewind.target >= position) continue;
      if (rewind.isMeant) return false;
      isLost = true;
    }
    return isLost;
  }

  /** Oldest first. */
  entriesAfter(position: number): LedgerEntry[] {
    const entries: LedgerEntry[] = [];
    for (let entry = this.last; entry && entry.position > position; entry = entry.previous) entries.push(entry);
    return entries.reverse();
  }

  /** The last event of the pin at this place, also if it was deleted there. */
  latest(address: PinAddress): PinEvent | undefined {
    return this.places.latest(address, this.length);
  }

  /** Like `latest`, but if the pin has moved away, the last event that it had here. */
  lastAt(address: PinAddress): PinEvent | undefined {
    return this.places.lastAt(address, this.length);
  }

  /** Like `latest`, but if the pin has moved away, its last event wherever it is now. */
  follow(address: PinAddress): PinEvent | undefined {
    const last = this.lastAt(address);
    if (!last || last === this.latest(address)) return last;
    return this.latestEvents().find(({ identity }) => identity === last.identity);
  }

  /** The last event of each pin, deleted ones too. */
  latestEvents(): PinEvent[] {
    return this.places.latestEvents(this.length);
  }

  /** The line that a pin is on now, given its last event. The event has only the line that it was on then. */
  lineOf({ pin, entry }: PinEvent): number {
    return shiftedLine(pin, entry.position, this.shifts.get(pin.file, this.length));
  }

  /** `marker` is `namespace:name`. */
  selectorFor(marker: string | undefined): Selector | undefined {
    const [namespace = "", name] = marker?.split(":") ?? [];
    return name === undefined ? undefined : selectorIn(this.imagePolicies.get(name, this.length), namespace);
  }

  /** The ImagePolicies and Flux repositories of this name. */
  readonly named: FindNamed = (name) => this.imagePolicies.get(name, this.length);

  /** The name and file of each ImagePolicy and Flux repository. */
  imagePolicyPlaces(): Omit<ImagePolicyEdit, "policies">[] {
    return this.imagePolicies.values(this.length).flatMap(({ name, byFile, repositoriesByFile }) => {
      return [...new Set([...byFile.keys(), ...repositoriesByFile.keys()])].map((file) => ({ file, name }));
    });
  }

  /** Returns an independent ledger with this one's steps up to `position`. Nothing is copied. */
  fork(position: number = this.length): Ledger {
    return new Ledger({ ledger: this.ownerOf(position), position });
  }

  append(step: Step): LedgerEntry {
    const previous = this.last;
    const position = this.length + 1;
    if (previous && isSameWriter(previous.step.writer, step.writer)) step.writer = previous.step.writer;
    const clock = Math.max(step.time, previous?.clock ?? 0);
    const entry: LedgerEntry = { step, position, events: [], clock, previous };
    if (step.changes.length > 0) entry.events = this.places.record(entry, (marker) => this.selectorFor(marker));
    for (const shift of step.shifts ?? []) {
      this.shifts.set(shift.file, position, { shift, position, previous: this.shifts.get(shift.file, position) });
    }
    if (step.policy) {
      this.policies.set(LATEST, position, { edit: step.policy, commit: step.commit, previous: this.policy });
    }
    if (step.imagePolicies) this.editImagePolicies(step.imagePolicies, step, position);
    if (step.forced) this.recordRewind(step, position);
    this.positions.set(step.commit, position, position);
    this.entries.push(entry);
    return entry;
  }

  private editImagePolicies(edits: ImagePolicyEdit[], step: Step, position: number): void {
    // Whoever pushes a lost commit again did not make its edit.
    const editor = (step.restored && this.entryAt(this.positionOf(step.commit) ?? 0)?.step) || step;
    for (const [name, own] of groupBy(edits, (edit) => edit.name)) {
      this.imagePolicies.set(name, position, afterEdits(name, this.named(name), own, editor));
    }
  }

  private recordRewind(step: Step, position: number): void {
    const onlyRestores = this.hasLost(step.commit) && step.changes.every(({ after, restored }) => restored || !after);
    this.rewinds.set(LATEST, position, {
      position,
      target: this.positionOf(step.commit) ?? 0,
      isMeant: !isUnseenRewind(step) && !onlyRestores,
      previous: this.rewinds.get(LATEST, this.length),
    });
  }

  private entryAt(position: number): LedgerEntry | undefined {
    const { entries, origin } = this.ownerOf(position);
    return entries[position - (origin?.position ?? 0) - 1];
  }

  /** The ledger that a step was appended to. Forks skip those in between, which would slow every lookup. */
  private ownerOf(position: number): Ledger {
    let ledger: Ledger = this;
    while (ledger.origin && position <= ledger.origin.position) ledger = ledger.origin.ledger;
    return ledger;
  }
}
