import { isOpaque, type LineToken, outlineOf, versionTokens } from "./tokens.ts";

/** A line in which only a version-like value changed. */
export interface VersionEdit {
  /** In the new file, from 1. */
  line: number;
  /** The new line, without its line end. */
  text: string;
  from: LineToken;
  to: LineToken;
}

function splitLines(text: string): string[] {
  return text.split(/\r\n?|\n/);
}

export function versionEdits(before: string, after: string): VersionEdit[] {
  const [older, newer] = [splitLines(before), splitLines(after)];
  const edits: VersionEdit[] = [];
  for (const [index, origin] of originsOf(older, newer).entries()) {
    const [was, text] = [older[origin], newer[index] ?? ""];
    const changed = was === undefined || was === text ? undefined : changedVersion(was, text);
    if (changed) edits.push({ line: index + 1, text, ...changed });
  }
  return edits;
}

/** Of several on one line, as in `action@HASH # v4.1.0`, it takes the first that may have an order. */
function changedVersion(was: string, text: string): Pick<VersionEdit, "from" | "to"> | undefined {
  const earlier = versionTokens(was);
  const changed = versionTokens(text).flatMap((to, index) => {
    const from = earlier[index];
    // One side is enough, since a short hash may happen to have only digits.
    return from && from.text !== to.text && (from.isVersion || to.isVersion) ? [{ from, to }] : [];
  });
  return changed.find(({ to }) => !isOpaque(to.text)) ?? changed[0];
}

const UNMATCHED = -1;

/**
 * For each new line, the index of the old line that it comes from. This is Heckel's diff, which takes linear time:
 * lines that occur once on each side match, and so do equal neighbours of a match. It runs on the text and then on the
 * outlines of what is left, so that an inserted line does not make those below it look edited.
 */
function originsOf(older: string[], newer: string[]): Int32Array {
  // The usual case. It also keeps a value that one place takes over from another from looking like a moved line.
  if (differsOnlyInTokens(older, newer)) return new Int32Array(newer.length).map((_, index) => index);
  const origins = new Int32Array(newer.length).fill(UNMATCHED);
  const taken = new Uint8Array(older.length);
  const match = (from: number, to: number): void => {
    origins[to] = from;
    taken[from] = 1;
  };
  const spread = (formOf: (line: string) => string): void => {
    const attempt = (from: number, to: number): void => {
      if (taken[from] !== 0 || origins[to] !== UNMATCHED) return;
      if (formOf(older[from] ?? "") === formOf(newer[to] ?? "")) match(from, to);
    };
    attempt(0, 0);
    for (let to = 1; to < newer.length; to++) {
      const above = origins[to - 1] ?? UNMATCHED;
      if (above !== UNMATCHED) attempt(above + 1, to);
    }
    attempt(older.length - 1, newer.length - 1);
    for (let to = newer.length - 2; to >= 0; to--) attempt((origins[to + 1] ?? UNMATCHED) - 1, to);
  };
  const matchUnique = (formOf: (line: string) => string): void => {
    const olderAt = uniqueLines(older, formOf, (index) => taken[index] === 0);
    for (const [form, to] of uniqueLines(newer, formOf, (index) => origins[index] === UNMATCHED)) {
      const from = olderAt.get(form) ?? UNMATCHED;
      if (from !== UNMATCHED && to !== UNMATCHED) match(from, to);
    }
  };
  const asWritten = (line: string): string => line;
  spread(asWritten);
  for (const formOf of [asWritten, outlineOf]) {
    matchUnique(formOf);
    spread(formOf);
  }
  return origins;
}

function differsOnlyInTokens(older: string[], newer: string[]): boolean {
  if (older.length !== newer.length) return false;
  return older.every((line, index) => line === newer[index] || outlineOf(line) === outlineOf(newer[index] ?? ""));
}

/** The index of each form among the open lines, or UNMATCHED for one that occurs twice. */
function uniqueLines(
  lines: string[],
  formOf: (line: string) => string,
  isOpen: (index: number) => boolean,
): Map<string, number> {
  const places = new Map<string, number>();
  for (const [index, line] of lines.entries()) {
    if (!isOpen(index)) continue;
    const form = formOf(line);
    places.set(form, places.has(form) ? UNMATCHED : index);
  }
  return places;
}
