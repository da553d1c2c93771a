import { posix } from "node:path";
import { distance } from "fastest-levenshtein";
import type { PinEvent } from "../../core/ledger/ledger.ts";
import { imageName, parseReference, withoutHub } from "../../core/pins/image.ts";
import type { PlacedPin } from "../../core/pins/types.ts";

const SUGGESTIONS = 5;
const LONGEST_COMPARED = 300;

/** Finds pins by path or by name. Deleted pins are returned only if no existing pin matches. */
export function findPins(events: PinEvent[], name: string): PinEvent[] {
  const path = posix.normalize(name).replace(/\/$/, "");
  const image = withoutHub(parseReference(name)?.image ?? name);
  const named = ({ pin }: PinEvent): boolean =>
    path === "." || `${pin.file}/`.startsWith(`${path}/`) || endsWith(withoutHub(pin.image), image);
  // The path may also be relative to a subfolder.
  const within = ({ pin }: PinEvent): boolean => `/${pin.file}/`.includes(`/${path}/`);
  const live = events.filter(({ deleted }) => !deleted);
  const tries = [live.filter(named), live.filter(within), events.filter(named), events.filter(within)];
  return tries.find((found) => found.length > 0) ?? [];
}

/** Pins and files with a name like this one, the nearest first. */
export function similarNames(pins: PlacedPin[], name: string): string[] {
  const wanted = name.slice(0, LONGEST_COMPARED).toLowerCase();
  const gap = (candidate: string): number => {
    const segments = candidate.toLowerCase().split("/");
    const ending = segments.slice(-wanted.split("/").length).join("/");
    if (ending.includes(wanted) || segments.at(-1) === imageName(wanted)) return 1;
    return distance(wanted, ending.slice(0, LONGEST_COMPARED));
  };
  return [...new Set([...pins.map(({ image }) => image), ...pins.map(({ file }) => file)])]
    .filter(Boolean)
    .map((candidate) => ({ candidate, gap: gap(candidate) }))
    .filter((it) => it.gap <= Math.max(2, imageName(wanted).length / 4))
    .sort((a, b) => a.gap - b.gap)
    .slice(0, SUGGESTIONS)
    .map(({ candidate }) => candidate);
}

function endsWith(name: string, segments: string): boolean {
  return `/${name}`.endsWith(`/${segments}`);
}
