import { type Node, type Scalar, scalarAt } from "./tree.ts";

/** A marker alone on its line, and the line under it. A line that is commented out, marker and all, does not match. */
const ABOVE = /^[ \t]*(?:#+|\/\/)[ \t]*((?:highwater:|renovate:|\{[ \t]*"\$imagepolicy").*)\r?\n(?=(.*))/gm;

/** Each marker that stands alone, with the span of the line under it, in order. */
export function markersAbove(text: string): { comment: string; start: number; end: number }[] {
  if (!/highwater:|renovate:|\$imagepolicy/.test(text)) return [];
  return Array.from(text.matchAll(ABOVE), ({ 0: whole, 1: comment = "", 2: line = "", index }) => {
    const start = index + whole.length;
    return { comment, start, end: start + line.length };
  });
}

/** A scalar, and the one that a marker above it is meant for. */
type Candidate = [written: Scalar, meant: Scalar];

function addCandidates(node: Node, candidates: Candidate[]): void {
  if (node.kind === "list") for (const item of node.items) addCandidates(item, candidates);
  else if (node.kind === "scalar") candidates.push([node, node]);
  else {
    // Over `- name: CLI_VERSION`, it is meant for the `value` below.
    const [name, value] = [scalarAt(node, "name"), scalarAt(node, "value")];
    for (const inner of [...node.entries.values(), ...(node.alternatives ?? [])]) {
      if (name && value && inner === name) candidates.push([name, value]);
      else addCandidates(inner, candidates);
    }
  }
}

/** Gives each marker that stands alone to the last value on the line under it. */
export function attachMarkersAbove(roots: Node[], text: string): void {
  const markers = markersAbove(text);
  if (markers.length === 0) return;
  const candidates: Candidate[] = [];
  for (const root of roots) addCandidates(root, candidates);
  candidates.sort(([a], [b]) => b.source.start - a.source.start);
  let takenAt: number | undefined;
  for (const [{ text: value, source }, meant] of candidates) {
    while (source.start < (markers.at(-1)?.start ?? 0)) {
      markers.pop();
      takenAt = undefined;
    }
    const marker = markers.at(-1);
    if (!marker) return;
    if (!value || source.start >= marker.end) continue;
    // An alias's copy has the same position as its anchor, and gets the marker too.
    takenAt ??= source.start;
    if (source.start === takenAt) meant.above = marker.comment;
  }
}
