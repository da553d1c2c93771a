import { imageName } from "../image.ts";
import type { CustomPin, FilePins, Pin } from "../types.ts";
import { readEveryValue } from "./read.ts";

const whereOf = ({ document, place }: Pin): string => `${document}\0${place}`;

/** The pins that only a marker made, and that a file no longer has. */
export function unmarkedPins(before: FilePins, after: FilePins): Pin[] {
  const marked = before.pins.filter(({ needsMarker, tag, digest }) => needsMarker && (tag || digest));
  if (marked.length === 0 || after.problem) return [];
  const places = new Set(after.pins.map(whereOf));
  // A marker that went with its value to another key is still followed by its name.
  const kept = new Set(before.pins.map(whereOf));
  const moved = new Set(after.pins.filter((pin) => !kept.has(whereOf(pin))).map((pin) => pin.marker ?? pin.image));
  return marked.filter((pin) => !places.has(whereOf(pin)) && !moved.has((pin.marker ?? pin.image) || "\0"));
}

/** Adds the values that now stand where `lost` were, so that taking a marker off hides no change in the same commit. */
export function withUnmarked(
  path: string,
  text: string,
  customPins: CustomPin[],
  after: FilePins,
  lost: Pin[],
): FilePins {
  const byPlace = new Map(lost.map((pin) => [whereOf(pin), pin]));
  const last = readEveryValue(path, text, customPins).pins.flatMap((now): Pin[] => {
    const was = byPlace.get(whereOf(now));
    if (!was || (now.image && imageName(now.image) !== imageName(was.image))) return [];
    const { tag, digest, line } = now;
    const isChanged = (tag !== "" || digest !== "") && (tag !== was.tag || digest !== was.digest);
    return isChanged ? [{ ...was, image: now.image || was.image, tag, digest, line, ends: true }] : [];
  });
  return { ...after, pins: [...after.pins, ...last] };
}
