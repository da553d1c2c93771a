import type { FilePins, Pin, Span } from "../types.ts";

/** Tags and digests that parse the same with or without quotes, wherever they appear. */
const SAFE = {
  tag: /(?!(?:null|true|false)(?![\w.+-]))\w[\w.+-]{0,127}/iy,
  digest: /sha\d{3}:[\da-f]{1,128}/y,
};

/** An image name below this stays within the length limit of a reference, even with the longest safe tag and digest. */
const MAX_PIN_LENGTH = 512;

interface VersionField {
  span: Span;
  pin: Pin;
  field: "tag" | "digest";
}

/**
 * Returns the pins of `text` without parsing it, if it differs from the previous version only in known tags and
 * digests, as in nearly every commit by a bot. Returns undefined if a parse is needed to be sure.
 */
export function readPinsWithoutParsing(
  before: { text: string; filePins: FilePins },
  text: string,
): FilePins | undefined {
  if (before.filePins.problem !== undefined || before.filePins.needsFullParse) return undefined;
  const pins = before.filePins.pins.map((pin) => ({ ...pin }));
  let [oldAt, newAt] = [0, 0];
  for (const { pin, field, span } of versionFieldsOf(pins)) {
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
  return text.slice(newAt) === before.text.slice(oldAt) ? { ...before.filePins, pins } : undefined;
}

function versionFieldsOf(pins: Pin[]): VersionField[] {
  const fields: VersionField[] = [];
  for (const pin of pins) {
    if (pin.tagSpan) fields.push({ span: pin.tagSpan, pin, field: "tag" });
    if (pin.digestSpan) fields.push({ span: pin.digestSpan, pin, field: "digest" });
  }
  return fields.sort((a, b) => a.span.start - b.span.start);
}

function safeAt(field: VersionField["field"], text: string, at: number): string | undefined {
  SAFE[field].lastIndex = at;
  return SAFE[field].exec(text)?.[0];
}
