import type { Node } from "../yaml/tree.ts";
import { emptyMap, linesOf, scalarInLine } from "./build.ts";

const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*(?:[:?]?=|:)[ \t]*/;

/** Reads an env file or a Quadlet as one map. The last value of a key counts. */
export function parseEnv(text: string): Node[] {
  const root = emptyMap();
  for (const { line, at } of linesOf(text)) {
    const [lead, key] = ASSIGNMENT.exec(line) ?? [];
    if (lead && key) root.entries.set(key, scalarInLine(line.slice(lead.length), at + lead.length));
  }
  return [root];
}
