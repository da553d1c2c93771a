// What a change does to a pin once it has landed: its floor and its holds.
import { goesDownOrBack, hasOrder, isBelow, isOlder } from "./values.mjs";

/** The way in which a change is declared, given what its message or push says. */
export function covering(past, tag, way) {
  return way === "explicit" || (way && goesDownOrBack(past, tag)) ? way : undefined;
}

/** The values that a change holds, each with whether the rules leave no doubt of it. */
function heldBy(past, { tag, declared, isRollback }) {
  if (declared === "automation's subject") return [];
  const { tag: left, standing } = past.at(-1);
  // The rules leave open whether a rollback holds again what an earlier one went below.
  const above = isRollback ? past.filter((event) => isBelow(tag, event.tag)) : [];
  const held = [...new Set(above.map((event) => event.tag))].map((value) => [value, standing.includes(value)]);
  if (!declared || hasOrder(left, tag)) return held;
  // They also leave open whether a subject holds `latest` when it leaves it for a new tag below the floor.
  return [...held, [left, declared === "explicit" || isOlder(past, tag)]];
}

/** `change` is `{tag, commit, writer, declared, push}`. */
export function eventOf(past, change) {
  const { tag, writer, declared, push } = change;
  const before = past.at(-1) ?? { standing: [], holds: [] };
  const isRollback = isBelow(tag, before.floor) && (Boolean(declared) || !writer.isBot);
  // The tags that no deliberate rollback has gone below.
  const standing = before.standing.filter((value) => value !== tag && !(isRollback && isBelow(tag, value)));
  if (hasOrder(tag)) standing.push(tag);
  const floor = standing.find((value) => !standing.some((other) => isBelow(value, other)));
  const kept = before.holds.filter(({ value }) => writer.isBot || value !== tag);
  const added = past.length > 0 ? heldBy(past, { tag, declared, isRollback }) : [];
  const holds = [...kept, ...added.map(([value, isSure]) => ({ value, isSure, push, leftFor: tag }))];
  const isReturn = writer.isBot && isOlder(past, tag);
  // The rules leave open whether a return that is no flap makes the next wait longer.
  const isFlap = isReturn && !declared && before.tag !== "latest" && !isBelow(before.tag, tag);
  return { ...change, standing, floor, holds, isReturn, isFlap };
}

/** A restore, or the return of what it lost, changes the tag and nothing else. */
export function unwrittenEventOf(past, change) {
  const { standing, floor, holds } = past.at(-1);
  return { ...change, writer: { id: "nobody", isBot: false }, standing, floor, holds };
}
