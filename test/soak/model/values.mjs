// How a pin's values relate. Its `past` is the list of its changes, oldest first.

/** Stands for the tag of a file that has been emptied. */
export const EMPTY = "";

const numbers = (tag) => /^v?(\d+)\.(\d+)\.(\d+)$/.exec(tag)?.slice(1).map(Number);

export const hasOrder = (...tags) => tags.every(numbers);

export function isBelow(tag, other) {
  const [a, b] = [numbers(tag), numbers(other)];
  return Boolean(a && b) && (a[0] - b[0] || a[1] - b[1] || a[2] - b[2]) < 0;
}

/** Of two values, the older is the one that the pin held first. */
export function isOlder(past, tag) {
  const firstHeld = (value) => past.findIndex((event) => event.tag === value);
  return firstHeld(tag) >= 0 && firstHeld(tag) < firstHeld(past.at(-1).tag);
}

export function goesDownOrBack(past, tag) {
  const { tag: now, floor } = past.at(-1);
  return hasOrder(now, tag) ? isBelow(tag, now) : isOlder(past, tag) || isBelow(tag, floor);
}

/** The pins that differ between two commits, with their tags in the second. */
export function changesBetween(before, after) {
  return Object.fromEntries(Object.entries(after.tags).filter(([pin, tag]) => before?.tags[pin] !== tag));
}
