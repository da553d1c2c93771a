import { printable } from "../format/text.ts";
import { readPins } from "../pins/files/read.ts";
import type { CustomPin } from "../pins/types.ts";
import { customPinSchema } from "../policy-file/pins-schema.ts";
import { keyAt, parsedDocuments } from "./key-path.ts";
import { linePattern } from "./line-pattern.ts";
import { globsFor } from "./path-globs.ts";
import { tagAndDigest } from "./tokens.ts";
import type { UnseenChange } from "./unseen.ts";

/**
 * For each change in one version of one file, a `pins` entry that makes it a pin. Each entry is tried on the text, so
 * there is none for a value that no entry would find.
 */
export function suggestEntries(file: string, text: string, changes: UnseenChange[]): (CustomPin | undefined)[] {
  const documents = /\.(?:ya?ml|json)$/i.test(file) ? parsedDocuments(text) : [];
  const lineStarts = [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
  const paths = globsFor([file]);
  return changes.map((change) => {
    const key = keyAt(documents, (lineStarts[change.line - 1] ?? 0) + change.to.at);
    const { kind } = change;
    const byKey = key !== undefined && key === printable(key) ? [{ paths, key, kind }] : [];
    return [...byKey, { paths, pattern: linePattern(change), kind }].find((entry) => finds(entry, text, change));
  });
}

function finds(entry: CustomPin, text: string, { file, line, to }: UnseenChange): boolean {
  if (!customPinSchema.safeParse(entry).success) return false;
  const { tag, digest } = tagAndDigest(to);
  const { pins } = readPins(file, text, [entry]);
  return pins.some((pin) => pin.line === line && (tag ? pin.tag === tag : pin.digest === digest));
}

/** The entry as an item of the policy's `pins`. */
export function entryLines({ paths, key, pattern, kind }: CustomPin): string[] {
  const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;
  return [
    `- paths: [${paths.map(quoted).join(", ")}]`,
    key === undefined ? `  pattern: ${quoted(pattern ?? "")}` : `  key: ${quoted(key)}`,
    ...(kind ? [`  kind: ${kind}`] : []),
  ];
}
