import type { PassingChange } from "../../core/judge/finding.ts";
import type { Step } from "../../core/ledger/step.ts";
import { pinValue } from "../../core/pin-state/value-change.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import type { Writer } from "../../core/policy/types.ts";
import type { Database } from "../../infra/store/database.ts";
import { Notes } from "../../infra/store/notes.ts";

/** Its key is a repository's name. */
export const AUTOCOMMIT_JOB = "landing";

export interface PinUpdate {
  before: PlacedPin;
  after: PlacedPin;
  /** Why the push that held it was refused. It is kept so that what belongs with it is left out too. */
  refusal?: string;
}

/** What one push by a named pusher wants on a guarded branch. */
export interface QueuedUpdates {
  id: string;
  way: "salvage" | "intake";
  branch: string;
  /** For intake, the side branch. */
  from?: string;
  /** The commit of `branch` whose files the wishes name. */
  base: string;
  writer: Writer;
  time: number;
  /** When its batch ends, or the wait for a rule. */
  due: number;
  updates: PinUpdate[];
}

/** A push to an intake branch that has landed there, and is not yet read. */
export interface IntakePush {
  branch: string;
  old?: string;
  tip: string;
  pusher?: string;
  key?: string;
  time: number;
}

export type BatchChange = PassingChange & { writer: string; way: QueuedUpdates["way"] };

/** What became of one batch. */
export interface BatchRecord {
  branch: string;
  /** Absent when nothing could land. */
  commit?: string;
  time: number;
  landed: BatchChange[];
  leftOut: (BatchChange & { reason: string })[];
}

export interface LandingNotes {
  offers: Notes<QueuedUpdates>;
  sidePushes: Notes<IntakePush>;
  /** By intake branch: the tip up to which it has been read. */
  taken: Notes<string>;
  records: Notes<BatchRecord>;
}

export function landingNotes(database: Database, repository: string): LandingNotes {
  return {
    offers: new Notes(database, repository, "landing-offer"),
    sidePushes: new Notes(database, repository, "landing-side-push"),
    taken: new Notes(database, repository, "landing-taken"),
    records: new Notes(database, repository, "landing-record"),
  };
}

export function addressOf({ file, key }: Pick<PlacedPin, "file" | "key">): string {
  return `${file}\0${key}`;
}

/** What a run of steps comes to for each pin that it finds and leaves with another value. */
export function netUpdates(steps: Step[]): PinUpdate[] {
  const byAddress = new Map<string, { before?: PlacedPin; after: PlacedPin }>();
  for (const { changes } of steps) {
    const origins = changes.map(({ before }) => before && (byAddress.get(addressOf(before)) ?? { before }).before);
    for (const { before } of changes) if (before) byAddress.delete(addressOf(before));
    for (const [index, { after }] of changes.entries()) {
      if (after) byAddress.set(addressOf(after), { before: origins[index], after });
    }
  }
  return [...byAddress.values()].flatMap(({ before, after }) =>
    before && pinValue(before) !== pinValue(after) ? [{ before, after }] : [],
  );
}

export function updateAsChange({ before, after }: PinUpdate): PassingChange {
  return { file: before.file, line: before.line, pin: before.key, image: after.image, from: before.tag, to: after.tag };
}
