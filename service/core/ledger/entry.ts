import type { PlacedPin } from "../pins/types.ts";
import type { RollbackSubject } from "./declaration.ts";
import type { ChangeEvidence } from "./evidence.ts";
import type { Selector } from "./image-policies.ts";
import type { ActionMarks, Step } from "./step.ts";

/** One thing that happened to one pin. Events never change, so forks of a ledger share them. */
export interface PinEvent extends ActionMarks {
  step: Step;
  /** The entry that recorded it. */
  entry: LedgerEntry;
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
  /** What sources and registries said when it was judged. */
  evidence?: ChangeEvidence;
  /** It brings back a change that an unseen rewind lost. */
  restored?: true;
  /** The ImagePolicy that the pin's marker named before the step. */
  selector?: Selector;
  /**
   * The last event at a place that the pin is about to take over. This event then changes nothing itself: it adds that
   * place's floors and holds to the pin's, and has the value that the next event is judged as a change from.
   */
  takesOver?: PinEvent;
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

export type PinAddress = Pick<PlacedPin, "file" | "key">;

/** A pin's file and key as one string, for use as a map key. */
export function addressOf({ file, key }: PinAddress): string {
  return `${file}\0${key}`;
}

export function isSameAddress(a: PinAddress, b: PinAddress): boolean {
  return a.file === b.file && a.key === b.key;
}

/** Whether this stands for a value that git showed, and that no recorded commit set. It has no time and no writer. */
export function isPlaceholder({ step }: PinEvent): boolean {
  return step.time === 0;
}

/** A pin's events up to this one, the latest first. */
export function historyOf(last: PinEvent): PinEvent[] {
  const events: PinEvent[] = [];
  for (let event: PinEvent | undefined = last; event; event = event.previous) if (!event.takesOver) events.push(event);
  return events;
}
