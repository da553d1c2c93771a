import { placePins } from "../changes.ts";
import { decodeText, replaceInBytes } from "../text.ts";
import type { CustomPin, FilePins, Pin, Span } from "../types.ts";
import { formatOf } from "./format.ts";
import { readPins } from "./read.ts";

/** A new value for the pin with this key. */
export interface PinEdit {
  key: string;
  tag: string;
  digest: string;
}

export interface EditResult {
  bytes: Uint8Array;
  /** For each group of edits, why it was not applied. Undefined if it was. */
  problems: (string | undefined)[];
}

type Replacement = Span & { text: string };

const TAG = /^\w[\w.+-]{0,127}$/;
const DIGEST = /^[a-z0-9]+:[0-9a-f]{32,128}$/;
/** What YAML 1.1 or 1.2 takes for a number, a date, a boolean or null. Clusters use both. */
const NOT_A_STRING =
  /^(?:\d[\d_]*(?:\.[\d_]*)?(?:e[-+]?[\d_]+)?|e[-+]?\d+|0x[\da-f_]+|0o[0-7_]+|0b[01_]+|\d{4}-\d\d?-\d\d?|y|n|yes|no|on|off|true|false|null)$/i;
const EMPTY_DIGEST_FIELD = /\bdigest["']?[ \t]*:[ \t]*(?:""|''|~|null)?[ \t]*(?:[#,}]|$)/m;
const YAML_LIKE = new Set(["yaml", "chart", "env-yaml", "json", "bare", "template"]);
const OCI_REF = /(?:^|[ .])spec\.ref$/;

class UnsafeEdit extends Error {}

/**
 * Changes the text of tags and digests, and no other byte. Each group is applied fully or not at all, and only if the
 * edited file parses to the intended values.
 */
export function editPins(
  path: string,
  bytes: Uint8Array,
  groups: PinEdit[][],
  customPins: CustomPin[] = [],
): EditResult {
  const text = decodeText(bytes);
  const filePins = text === undefined ? undefined : readPins(path, text, customPins);
  if (text === undefined || !filePins || filePins.problem)
    return { bytes, problems: groups.map(() => "the file cannot be read") };
  const attempt = (chosen: PinEdit[][]): Uint8Array | string => {
    try {
      return applyEdits(path, { bytes, text, filePins, customPins }, chosen.flat());
    } catch (error) {
      if (error instanceof UnsafeEdit) return error.message;
      throw error;
    }
  };
  const all = attempt(groups);
  if (typeof all !== "string") return { bytes: all, problems: groups.map(() => undefined) };

  const result: EditResult = { bytes, problems: groups.map(() => undefined) };
  const applied: PinEdit[][] = [];
  for (const together of batchBySharedText(path, filePins, groups)) {
    const next = together.flatMap((index) => groups[index] ?? []);
    const edited = attempt([...applied, next]);
    if (typeof edited === "string") for (const index of together) result.problems[index] = edited;
    else {
      applied.push(next);
      result.bytes = edited;
    }
  }
  return result;
}

function pinsByKey(path: string, filePins: FilePins): Map<string, Pin> {
  return new Map(placePins(path, filePins).map(({ key }, index) => [key, filePins.pins[index] as Pin]));
}

/** Returns the groups' indexes in batches. Groups whose pins share text through a YAML anchor are in one batch. */
function batchBySharedText(path: string, filePins: FilePins, groups: PinEdit[][]): number[][] {
  const pins = pinsByKey(path, filePins);
  const bySpan = new Map<number, number[]>();
  const joined = new Set<number[]>();
  for (const [index, group] of groups.entries()) {
    const starts = group.flatMap(({ key }) =>
      [pins.get(key)?.tagSpan, pins.get(key)?.digestSpan].flatMap((span) => span?.start ?? []),
    );
    const overlapping = new Set(starts.map((start) => bySpan.get(start)).filter((other) => other !== undefined));
    const together = [...[...overlapping].flat(), index];
    for (const other of overlapping) joined.delete(other);
    if (overlapping.size > 0)
      for (const [start, other] of bySpan) if (overlapping.has(other)) bySpan.set(start, together);
    for (const start of starts) bySpan.set(start, together);
    joined.add(together);
  }
  return [...joined];
}

function applyEdits(
  path: string,
  file: { bytes: Uint8Array; text: string; filePins: FilePins; customPins: CustomPin[] },
  edits: PinEdit[],
): Uint8Array {
  const pins = pinsByKey(path, file.filePins);
  const replacements = new Map<number, Replacement>();
  for (const edit of edits) {
    const pin = pins.get(edit.key);
    if (!pin) throw new UnsafeEdit("the file does not have this pin");
    for (const replacement of replacementsFor(path, file.text, pin, edit))
      replacements.set(replacement.start, replacement);
  }
  const bytes = replaceInBytes(
    file.bytes,
    [...replacements.values()].sort((a, b) => a.start - b.start),
  );
  if (!bytes) throw new UnsafeEdit("the file has bytes that are not valid in its encoding");

  const wanted = new Map(edits.map((edit) => [edit.key, edit]));
  const after = pinsByKey(path, readPins(path, decodeText(bytes) ?? "", file.customPins));
  for (const [key, pin] of pins) {
    const [{ tag, digest }, found] = [wanted.get(key) ?? pin, after.get(key)];
    if (after.size !== pins.size || found?.tag !== tag || found.digest !== digest || found.image !== pin.image) {
      throw new UnsafeEdit(
        wanted.has(key) ? "the file would not read back with this value" : "another pin shares its text",
      );
    }
  }
  return bytes;
}

function replacementsFor(path: string, text: string, pin: Pin, { tag, digest }: PinEdit): Replacement[] {
  const { tagSpan, digestSpan } = pin;
  const [changesTag, changesDigest] = [tag !== pin.tag, digest !== pin.digest];
  if ((changesTag && !TAG.test(tag)) || (changesDigest && digest && !DIGEST.test(digest))) {
    throw new UnsafeEdit("the new value is no valid tag or digest");
  }
  if ((changesTag && !tagSpan) || (changesDigest && !digestSpan && (pin.digest || !tagSpan))) {
    throw new UnsafeEdit("its value is absent, or written with escapes or folds");
  }
  const format = formatOf(path);
  const isYaml = YAML_LIKE.has(format);
  const written = (span: Span, value: string): Replacement => ({
    ...span,
    text: isYaml ? quoteIfNeeded(text, span, value) : value,
  });
  const piece = tagSpan && text.slice(tagSpan.start, tagSpan.end);
  if (tagSpan && piece !== undefined && piece !== pin.tag) {
    if (changesDigest && !digestSpan) throw new UnsafeEdit("its tag is put together, and has no digest beside it");
    const [prefix = "", suffix = ""] = pin.tag.split(piece, 2);
    // If the new tag lacks this prefix or suffix, the file does not read back with it.
    const replacements = [{ ...tagSpan, text: tag.slice(prefix.length, tag.length - suffix.length) }];
    return digestSpan && changesDigest ? [...replacements, written(digestSpan, digest)] : replacements;
  }
  if (tagSpan && changesDigest && !digestSpan) {
    // An OCIRepository does not accept `tag@digest`, and a chart with its own digest field might not.
    const isInReference = format === "dockerfile" || (text[tagSpan.start - 1] === ":" && !isBareScalar(text, tagSpan));
    if (!isInReference && (OCI_REF.test(pin.place) || EMPTY_DIGEST_FIELD.test(text)))
      throw new UnsafeEdit("its digest belongs in a field that is absent or empty");
    return [written(tagSpan, `${tag}@${digest}`)];
  }
  if (tagSpan && digestSpan?.start === tagSpan.end + 1 && text[tagSpan.end] === "@")
    return [written({ start: tagSpan.start, end: digestSpan.end }, digest ? `${tag}@${digest}` : tag)];
  return [
    ...(changesTag && tagSpan ? [written(tagSpan, tag)] : []),
    ...(changesDigest && digestSpan ? [written(digestSpan, digest)] : []),
  ];
}

/** Quotes a value that replaces a whole unquoted scalar, if YAML or JSON would not read it as a string. */
function quoteIfNeeded(text: string, span: Span, value: string): string {
  if (!isBareScalar(text, span)) return value;
  // After a quoted key the file may be JSON, where every string needs quotes.
  const mayBeJson = keyQuoteBefore(text, span.start) === '"' && NOT_A_STRING.test(text.slice(span.start, span.end));
  if (value !== "" && !NOT_A_STRING.test(value) && !mayBeJson) return value;
  return isInDoubleQuotes(text, span.start) ? `'${value}'` : `"${value}"`;
}

function isBareScalar(text: string, { start, end }: Span): boolean {
  const opens = /[\s[,]/.test(text[start - 1] ?? " ") || keyQuoteBefore(text, start) !== undefined;
  // A quoted scalar with spaces inside its quotes is still quoted.
  const isPadded = /["']/.test(text[lastNonSpaceBefore(text, start)] ?? "") && /^[ \t]*["']/.test(text.slice(end));
  return opens && !isPadded && /[\s,\]}"']/.test(text[end] ?? " ");
}

function keyQuoteBefore(text: string, start: number): string | undefined {
  const colon = lastNonSpaceBefore(text, start);
  const last = text[colon] === ":" ? text[lastNonSpaceBefore(text, colon)] : undefined;
  return last === '"' || last === "'" ? last : undefined;
}

function lastNonSpaceBefore(text: string, offset: number): number {
  let at = offset - 1;
  while (text.charCodeAt(at) <= 32) at--;
  return at;
}

/** For YAML embedded in a quoted string. One line is enough to check: pins in a longer string have no spans. */
function isInDoubleQuotes(text: string, offset: number): boolean {
  const line = text.slice(Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\r", offset)) + 1, offset);
  return line.replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, "").includes('"');
}
