import { groupBy } from "../group-by.ts";
import { imageName, parseReference } from "../pins/image.ts";
import { slotOf } from "../pins/in-place.ts";
import type { PinChange, PlacedPin } from "../pins/types.ts";
import { compareTags } from "../tags/auto.ts";
import type { Container } from "./container.ts";
import { type ImageEntry, splitImage } from "./image-entry.ts";

/** A file with image entries on one side of a commit, and the containers of the builds that it is part of. */
export interface OverlaySide {
  pins: PlacedPin[];
  entries: ImageEntry[];
  containers: Container[];
}

/** A pin's change as it is written, and as it deploys. */
export interface Inheritance {
  /** Absent if the pin's own file shows no change. */
  written: PinChange | undefined;
  deployed: PinChange;
  /** For an entry that no longer applies: the containers that it had set. */
  fallen: Container[];
}

const nameOf = ({ image }: Container): string => imageName(splitImage(image).name);
const isEntryPin = ({ key }: PlacedPin): boolean => /^\["[^"]*","(?:kustomize\.)?images\[/.test(key);

function entryOf(pin: PlacedPin | undefined, { entries }: OverlaySide): ImageEntry | undefined {
  return entries.find(({ name, newName, lines }) => {
    const image = (parseReference(newName) ?? parseReference(name))?.image ?? "";
    return pin && image === pin.image && lines.includes(pin.line);
  });
}

function setBy(entry: ImageEntry | undefined, file: string, { containers }: OverlaySide): Container[] {
  return containers.filter(
    (it) => entry && it.origin === file && it.entry?.name === entry.name && it.entry.lines[0] === entry.lines[0],
  );
}

/** The same containers on the other side. If none is there, their resources were renamed, and the image decides. */
function counterparts(containers: Container[], other: OverlaySide, mayBeRenamed: boolean): Container[] {
  const ids = new Set(containers.map(({ id }) => id));
  const same = other.containers.filter(({ id }) => ids.has(id));
  return same.length > 0 || !mayBeRenamed ? same : other.containers;
}

/** Of containers with different tags, the one that makes the change look worst. */
function extreme(containers: Container[], direction: "up" | "down"): Container | undefined {
  const tagOf = ({ image }: Container): string => splitImage(image).tag;
  const [first] = containers;
  return (
    first && containers.reduce((best, it) => (compareTags(tagOf(best), tagOf(it)) === direction ? it : best), first)
  );
}

function inherited({ file, key, line }: Pick<PlacedPin, "file" | "key" | "line">, from: Container): PlacedPin {
  const { name: image, tag, digest } = splitImage(from.image);
  return { file, key, image, tag, digest, line, inheritedFrom: from.origin };
}

/** Each entry's pin before and after: as `changes` pairs them, or else the same pin, unchanged. */
function pairsOf(file: string, before: OverlaySide, after: OverlaySide, changes: PinChange[]): [PinChange, boolean][] {
  const own = changes.filter((it) => (it.before ?? it.after)?.file === file && (it.after ?? it.before)?.file === file);
  const changed = new Set(changes.flatMap(({ before: was }) => (was?.file === file ? [was.key] : [])));
  const now = new Map(after.pins.map((pin) => [pin.key, pin]));
  const unchanged = before.pins.filter(({ key }) => !changed.has(key) && now.has(key));
  return [
    ...own.map((change): [PinChange, boolean] => [change, true]),
    ...unchanged.map((pin): [PinChange, boolean] => [{ before: pin, after: now.get(pin.key) }, false]),
  ].filter(([{ before: was, after: is }]) => [was, is].some((pin) => pin && isEntryPin(pin)));
}

/**
 * Finds the entries of one file that start or stop applying. On the side where an entry does not apply, its pin has the
 * tag that the build gives. `doubts` say why that could not be told for an entry that stopped.
 */
export function inheritances(
  file: string,
  before: OverlaySide,
  after: OverlaySide,
  changes: PinChange[],
): { found: Inheritance[]; doubts: string[] } {
  const found: Inheritance[] = [];
  const doubts: string[] = [];
  for (const [pair, isWritten] of pairsOf(file, before, after, changes)) {
    const { before: was, after: is } = pair;
    const written = isWritten ? pair : undefined;
    const oldEntry = entryOf(was, before);
    const [wasSet, isSet] = [setBy(oldEntry, file, before), setBy(entryOf(is, after), file, after)];
    // A pin that became another kind of place, such as a patch, has a value of its own.
    if (was && wasSet.length > 0 && isSet.length === 0 && (!is || isEntryPin(is))) {
      const names = [imageName(was.image), imageName(splitImage(oldEntry?.name ?? "").name), ...wasSet.map(nameOf)];
      const fallen = counterparts(wasSet, after, true).filter(
        (it) => names.includes(nameOf(it)) && !isReplaced(it, file, was),
      );
      const lowest = extreme(
        fallen.filter(({ doubt }) => !doubt),
        "down",
      );
      doubts.push(...fallen.flatMap(({ doubt }) => doubt ?? []));
      if (!lowest) continue;
      const pin = inherited(is ?? was, lowest);
      found.push({ written, deployed: { before: was, after: is ? pin : { ...pin, ends: true } }, fallen });
    } else if (is && isSet.length > 0 && wasSet.length === 0 && (!was || isEntryPin(was))) {
      // An entry that puts another image in place starts with that image's own numbers.
      const earlier = counterparts(isSet, before, false).filter(
        (it) => !it.doubt && isSet.some((now) => nameOf(now) === nameOf(it)),
      );
      const highest = extreme(earlier, "up");
      if (highest) found.push({ written, deployed: { before: inherited(was ?? is, highest), after: is }, fallen: [] });
    }
  }
  return { found, doubts };
}

/** Whether another entry of the same file now puts another image there. */
function isReplaced(container: Container, file: string, was: PlacedPin): boolean {
  return container.origin === file && container.entry !== undefined && nameOf(container) !== imageName(was.image);
}

/**
 * The changes that an overlay makes by adding or dropping `components` that have entries. Their pins belong to every
 * overlay that uses them, so these changes go to the pin that an entry of the overlay's own would be.
 */
export function componentChanges(
  file: string,
  before: Container[],
  after: Container[],
  isSwapped: (origin: string) => boolean,
): PinChange[] {
  const earlier = new Map(before.map((it) => [it.id, it]));
  const changed = after.filter((is) => {
    const was = earlier.get(is.id);
    if (!was || was.doubt || is.doubt || was.image === is.image || nameOf(was) !== nameOf(is)) return false;
    return (
      [was, is].some(({ entry, origin }) => entry && isSwapped(origin)) && was.origin !== file && is.origin !== file
    );
  });
  return [...groupBy(changed, nameOf)].flatMap(([name, containers]) => {
    const is = extreme(containers, "down");
    const was = is && earlier.get(is.id);
    const place = { file, key: slotOf({ document: "", place: `images[${name}]`, image: name }), line: 1 };
    return is && was
      ? [{ before: inherited(place, was), after: { ...inherited(place, is), ends: true as const } }]
      : [];
  });
}
