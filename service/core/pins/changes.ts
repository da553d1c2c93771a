import { groupBy } from "../group-by.ts";
import { changesInPlace, hasSameTraits, placed, slotOf } from "./in-place.ts";
import { type Movable, matchMoves } from "./moves.ts";
import { Pairing, type PairingEntry, type Sides } from "./pairing.ts";
import type { FileChange, FilePins, PinChange, PlacedPin } from "./types.ts";

const COMPARED = ["file", "key", "tag", "digest", "ends"] as const;

interface MovablePins extends Movable {
  pins: PairingEntry[];
}

interface FileSides extends Sides {
  /** The changes of a file that needs no pairing. */
  inPlaceChanges?: PinChange[];
}

/** Returns a file's pins, each with the path and key that identify it. */
export function placePins(path: string, filePins: FilePins): PlacedPin[] {
  return entriesOf(path, filePins).map((entry) => entry.placed);
}

/** The pin before a change and after it, where it exists. */
export function sidesOf({ before, after }: PinChange): PlacedPin[] {
  return [before, after].filter((pin) => pin !== undefined);
}

/** The pins that one commit added, deleted, moved or changed. */
export function pinChanges(files: FileChange[]): PinChange[] {
  const inPlace = new Map<FileChange, PinChange[]>();
  for (const file of files) {
    const { path, before, after } = file;
    const changes = before && after && changesInPlace(path, before.filePins.pins, after.filePins.pins);
    if (changes) inPlace.set(file, changes);
  }
  return inPlace.size === files.length ? [...inPlace.values()].flat() : pairedChanges(files, inPlace);
}

/** Pairs old pins with new ones, except in files whose changes are already in `inPlace`. */
export function pairedChanges(files: FileChange[], inPlace: Map<FileChange, PinChange[]>): PinChange[] {
  const pairing = new Pairing();
  const sides = followFiles(files, inPlace);
  for (const file of sides) pairing.pairInPlace(file);
  const documents = followDocuments(sides, pairing);
  for (const document of documents) pairing.pairInPlace(document);
  for (const scope of [...documents, ...sides]) pairing.pairAcrossPlaces(scope);

  const changes: PinChange[] = [];
  for (const { before, after, inPlaceChanges = [] } of sides) {
    for (const change of inPlaceChanges) changes.push(change);
    for (const pin of after) {
      const was = pairing.partnerOf(pin)?.placed;
      if (!was) changes.push({ after: pin.placed });
      else if (differs(was, pin.placed)) changes.push({ before: was, after: pin.placed });
    }
    for (const pin of pairing.unpaired(before)) changes.push({ before: pin.placed });
  }
  return changes;
}

function differs(a: PlacedPin, b: PlacedPin): boolean {
  return COMPARED.some((field) => a[field] !== b[field]) || !hasSameTraits(a, b);
}

function entriesOf(file: string, filePins: FilePins | undefined): PairingEntry[] {
  const seen = new Map<string, number>();
  return (filePins?.pins ?? []).map((pin) => {
    const { document, place, kind, image, tag, digest, marker, needsMarker, line } = pin;
    const slot = slotOf(pin);
    const occurrence = (seen.get(slot) ?? 0) + 1;
    seen.set(slot, occurrence);
    const key = occurrence === 1 ? slot : `${slot}#${occurrence}`;
    return {
      document,
      place,
      kind,
      image,
      tag,
      digest,
      marker,
      needsMarker,
      line,
      slot,
      placed: placed(file, key, pin),
    };
  });
}

/** Each file's pins before and after the commit. A renamed file counts as one file. */
function followFiles(files: FileChange[], inPlace: Map<FileChange, PinChange[]>): FileSides[] {
  const sides: FileSides[] = [];
  const deleted: MovablePins[] = [];
  const added: MovablePins[] = [];
  const mayMove = files.some(({ before }) => !before) && files.some(({ after }) => !after);
  for (const file of files) {
    const { path, before, after } = file;
    const only = before ?? after;
    if (inPlace.has(file)) {
      sides.push({ before: [], after: [], inPlaceChanges: inPlace.get(file) });
    } else if (before && after) {
      sides.push({ before: entriesOf(path, before.filePins), after: entriesOf(path, after.filePins) });
    } else if (only?.filePins.pins.length) {
      const pins = entriesOf(path, only.filePins);
      (before ? deleted : added).push({
        path,
        pins,
        content: only.blob,
        matchKeys: matchKeysOf(path, mayMove ? pins : []),
        values: valuesOf(mayMove ? pins : []),
      });
    }
  }
  const moves = matchMoves(deleted, added);
  const moved = new Set(moves.flat());
  return [
    ...sides,
    ...moves.map(([from, to]) => ({ before: from.pins, after: to.pins })),
    ...deleted.filter((file) => !moved.has(file)).map((file) => ({ before: file.pins, after: [] })),
    ...added.filter((file) => !moved.has(file)).map((file) => ({ before: [], after: file.pins })),
  ];
}

/**
 * Keys that can match a deleted file to an added one. Every chart's values have a bare `image.tag`, so such a pin must
 * also share its tag or part of its path.
 */
function matchKeysOf(path: string, pins: PairingEntry[]): Set<string> {
  const segments = path.split("/");
  const pathParts = [segments.slice(0, -1).join("/"), segments.slice(-2).join("/")];
  const matchKeys = pins.flatMap((pin) => [
    ...(pin.document || pin.image ? [pin.slot] : [pin.tag, ...pathParts].map((extra) => `${pin.slot}\0${extra}`)),
    ...(pin.marker ? [`${pin.document}\0${pin.place}\0${pin.marker}`] : []),
  ]);
  // A file may be renamed together with its documents.
  const unnamed = pins.map((pin) => `${pin.place}\0${pin.image}\0${pin.tag}`).sort();
  return new Set([...matchKeys.sort(), unnamed.join("\n")]);
}

function valuesOf(pins: PairingEntry[]): Set<string> {
  return new Set(pins.map((pin) => `${pin.slot}\0${pin.tag}\0${pin.digest}`));
}

/** Finds named documents that moved from one file to another. */
function followDocuments(sides: Sides[], pairing: Pairing): Sides[] {
  const onlyIn = (here: PairingEntry[], there: PairingEntry[]): MovablePins[] => {
    const stayed = new Set(there.map((pin) => pin.document));
    const documents = groupBy(pairing.unpaired(here), (pin) => pin.document || undefined);
    return [...documents]
      .filter(([document]) => !stayed.has(document))
      .map(([document, pins]) => {
        const values = valuesOf(pins);
        const path = pins[0]?.placed.file ?? "";
        return { path, pins, values, content: [...values].sort().join("\n"), matchKeys: new Set([document]) };
      });
  };
  const removed = sides.flatMap(({ before, after }) => onlyIn(before, after));
  if (removed.length === 0) return [];
  const added = sides.flatMap(({ before, after }) => onlyIn(after, before));
  return matchMoves(removed, added).map(([from, to]) => ({ before: from.pins, after: to.pins }));
}
