import { LRUCache } from "lru-cache";
import { parseTemplate, withoutControl } from "../lines/template.ts";
import { PIN_PREFILTER } from "../shapes/index.ts";
import { splitSections, TooCostly, Unreadable } from "../yaml/parse.ts";
import { parseFast } from "../yaml/quick-tree.ts";
import { type AliasBudget, type Node, parseFull, type Scalar } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";

/** How deeply YAML may be embedded in YAML strings. Each level parses the text again. */
export const MAX_EMBEDDING = 5;

/** This annotation is kubectl's copy of an earlier manifest, so its images are not pins. */
const LAST_APPLIED_KEY = "kubectl.kubernetes.io/last-applied-configuration";
const CONTROL_LINE = /^[ \t]*\{[{%]-? *(?:if|range|with|for)\b/m;
const COLLECTION = /^\s*[[{]/;

/** A YAML text, and how its offsets map to the file's. */
export interface EmbeddedSource {
  text: string;
  /** How many scalars enclose it. */
  level: number;
  /** Converts an offset in `text` to one in the file. Approximate unless `exact`. */
  locate(offset: number): number;
  exact: boolean;
}

/**
 * Parses the YAML documents embedded in a scalar. Invalid YAML yields none, unless it is a template. Throws only if a
 * limit is exceeded.
 */
export function embeddedDocuments(
  context: NodeContext,
  outer: EmbeddedSource,
  budget: AliasBudget,
  skipsPrefilter = false,
): { root: Node; source: EmbeddedSource }[] {
  const { node } = context;
  if (node.kind !== "scalar") return [];
  // Each alias of the scalar costs another parse.
  if (node.shared) budget.spend(node.text.length >> 1, node.source.start);
  const text = COLLECTION.test(node.text) ? node.text.replaceAll("\t", " ") : node.text;
  const inOuter = locatorOf(node, outer.text);
  const level = outer.level + 1;
  const exact = outer.exact && (node.block === true || node.textAt !== undefined);
  let next = 0;
  return splitSections(text).flatMap((section) => {
    const start = next;
    next += section.length;
    const roots =
      skipsPrefilter || PIN_PREFILTER.test(section) ? collectionsIn(section, budget, node.source.start) : [];
    if (roots.length > 0 && level > MAX_EMBEDDING) {
      throw new TooCostly(`block scalars are nested more than the limit of ${MAX_EMBEDDING} deep`, node.source.start);
    }
    const locate = (offset: number): number => outer.locate(inOuter(start + offset));
    return roots.map((root) => ({ root, source: { text: section, level, exact, locate } }));
  });
}

/** Ignores the scalar's style, since a tool that rewrites a file may turn a block scalar into a quoted one. */
export function mayEmbed({ node, key }: NodeContext, skipsPrefilter = false): boolean {
  if (node.kind !== "scalar" || key === LAST_APPLIED_KEY) return false;
  const { text } = node;
  return (text.includes("\n") || /^(?:\s*[[{]|[\w.-]+: )/.test(text)) && (skipsPrefilter || PIN_PREFILTER.test(text));
}

/** An edit of a file seldom changes what is embedded in it, which is often a template and slow to parse. */
const parsed = new LRUCache<string, Node[]>({ maxSize: 1024 * 1024, sizeCalculation: (_, text) => 100 + text.length });

function collectionsIn(text: string, budget: AliasBudget, offset: number): Node[] {
  const known = parsed.get(text);
  if (known) return known;
  // A copy, since a slice would keep all of the file's text in memory.
  const [own, { spent }] = [structuredClone(text), budget];
  const roots = parseCollections(own, budget, offset);
  if (budget.spent === spent) parsed.set(own, roots);
  return roots;
}

function parseCollections(text: string, budget: AliasBudget, offset: number): Node[] {
  try {
    return (parseFast(text, budget) ?? [...parseFull(text, budget)]).filter((root) => root.kind !== "scalar");
  } catch (error) {
    if (error instanceof TooCostly) throw new TooCostly(error.message, offset);
    if (!(error instanceof Unreadable)) throw error;
    // As in an ApplicationSet's `templatePatch`.
    return CONTROL_LINE.test(text) ? templateIn(text) : [];
  }
}

function templateIn(text: string): Node[] {
  try {
    return parseTemplate(withoutControl(text));
  } catch (error) {
    if (error instanceof Unreadable) return [];
    throw error;
  }
}

/** Returns a function that maps an offset in the scalar's text to one in the enclosing text. */
function locatorOf(scalar: Scalar, outer: string): (offset: number) => number {
  const { text, textAt, source } = scalar;
  if (!scalar.block) return (offset) => (textAt === undefined ? source.start : textAt + offset);
  let offsets: Uint32Array | undefined;
  return (offset) => {
    offsets ??= align(text, outer, outer.indexOf("\n", source.start) + 1);
    return offsets[offset] ?? source.start;
  };
}

/** Indenting and folding change only white space, so all other characters are in the same order in both texts. */
function align(text: string, outer: string, bodyStart: number): Uint32Array {
  const offsets = new Uint32Array(text.length);
  let at = bodyStart;
  for (let index = 0; index < text.length; index++) {
    const blank = text.charCodeAt(index) <= 32;
    if (!blank) while (outer.charCodeAt(at) <= 32) at++;
    offsets[index] = blank ? at : at++;
  }
  return offsets;
}
