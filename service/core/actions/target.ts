import { posix } from "node:path";
import { distance } from "fastest-levenshtein";
import type { PinEvent } from "../ledger/ledger.ts";
import { imageName, parseReference, withoutHub } from "../pins/image.ts";
import type { PlacedPin } from "../pins/types.ts";

const SUGGESTIONS = 5;
const LONGEST_COMPARED = 300;

/** An image, a file or a folder, as a person named it. */
export interface PinTarget {
  name: string;
  /** The path is relative to a subfolder. */
  isWithin?: true;
}

type Place = Pick<PlacedPin, "file" | "image">;

/** The same for `prod`, `./prod` and `prod/`. */
export function plainPath(name: string): string {
  return posix.normalize(name).replace(/\/$/, "");
}

export function targetMatcher({ name, isWithin }: PinTarget): (pin: Place) => boolean {
  const path = plainPath(name);
  if (isWithin) return ({ file }) => `/${file}/`.includes(`/${path}/`);
  const image = withoutHub(parseReference(name)?.image ?? name);
  return (pin) => path === "." || `${pin.file}/`.startsWith(`${path}/`) || endsWith(withoutHub(pin.image), image);
}

/** The strictest reading of a name that matches any of these pins. */
export function findTarget(pins: Place[], name: string): PinTarget | undefined {
  const readings: PinTarget[] = [{ name }, { name, isWithin: true }];
  return readings.find((target) => pins.some(targetMatcher(target)));
}

/** Finds pins by path or by name. Deleted pins are returned only if no existing pin matches. */
export function findPins(events: PinEvent[], name: string): PinEvent[] {
  for (const among of [events.filter(({ deleted }) => !deleted), events]) {
    const target = findTarget(
      among.map(({ pin }) => pin),
      name,
    );
    const matches = target && targetMatcher(target);
    if (matches) return among.filter(({ pin }) => matches(pin));
  }
  return [];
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
