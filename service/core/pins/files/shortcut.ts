import type { FilePins, Pin, Span } from "../types.ts";

/** Text that means the same, quoted or not, wherever a tag or a digest can stand. */
const SAFE = {
  tag: /(?!(?:null|true|false)(?![\w.+-]))\w[\w.+-]{0,127}/iy,
  digest: /sha\d{3}:[\da-f]{1,128}/y,
};

/** Well under the length past which a text is no reference, even with the longest safe tag and digest. */
const MAX_PIN_LENGTH = 512;

interface Slot {
  span: Span;
  pin: Pin;
  field: "tag" | "digest";
}

/**
 * The reading of `text` with no parse, when it differs from the text before only in known tags and digests.
 * That is nearly every commit by a bot. Undefined when it takes a parse to be sure.
 */
export function readEdited(before: { text: string; reading: FilePins }, text: string): FilePins | undefined {
  if (before.reading.problem !== undefined || before.reading.entangled) return undefined;
  const pins = before.reading.pins.map((pin) => ({ ...pin }));
  let [oldAt, newAt] = [0, 0];
  for (const { pin, field, span } of slotsOf(pins)) {
    const { start, end } = span;
    if (start < oldAt || text.slice(newAt, newAt + start - oldAt) !== before.text.slice(oldAt, start)) return undefined;
    newAt += start - oldAt;
    const old = before.text.slice(start, end);
    const editable = old === pin[field] && safeAt(field, old, 0) === old && pin.image.length < MAX_PIN_LENGTH;
    const value = editable ? safeAt(field, text, newAt) : old;
    if (value === undefined || !text.startsWith(value, newAt)) return undefined;
    if (editable) pin[field] = value;
    pin[field === "tag" ? "tagSpan" : "digestSpan"] = { start: newAt, end: newAt + value.length };
    oldAt = end;
    newAt += value.length;
  }
  return text.slice(newAt) === before.text.slice(oldAt) ? { ...before.reading, pins } : undefined;
}

function slotsOf(pins: Pin[]): Slot[] {
  const slots: Slot[] = [];
  for (const pin of pins) {
    if (pin.tagSpan) slots.push({ span: pin.tagSpan, pin, field: "tag" });
    if (pin.digestSpan) slots.push({ span: pin.digestSpan, pin, field: "digest" });
  }
  return slots.sort((a, b) => a.span.start - b.span.start);
}

function safeAt(field: Slot["field"], text: string, at: number): string | undefined {
  SAFE[field].lastIndex = at;
  return SAFE[field].exec(text)?.[0];
}
