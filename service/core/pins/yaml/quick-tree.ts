// The browser build has the same parser as the main build, which object spread makes six times slower on Node 20.
import {
  COLLECTION_STYLE,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
  YAMLException,
} from "js-yaml/browser";
import { MAX_YAML_DEPTH } from "../../limits.ts";
import { Unreadable } from "./parse.ts";
import { type AliasBudget, expandAlias, mergeInto, type Node, type Scalar, scalarOf } from "./tree.ts";

/** Tabs, non-printable characters, directives and `...`: the two parsers disagree on where these are allowed. */
const UNSUPPORTED_TEXT = /[^\n\r -~\u00a0-\u2027\u202a-\ufefe\uff00-\ufffd]|\r(?!\n)|^(?:%| *\.\.\.)/m;
/** Supported only inside a scalar, where it is plain text. Flux's own manifests have many. */
const INDENTED_DASHES = /\n +---/g;
const UNSUPPORTED_START = /[,[\]{}%@`|>]/y;
/** A blank line that holds spaces, or that follows a backslash. */
const UNSUPPORTED_QUOTED = /\\\r?\n\r?\n|\n +\r?\n/;
const ANCHOR_NAME = /^[\w.-]+$/;
const TEMPLATE = /\{\{[^{}\n'"#&*]*\}\}/y;
const BLOCK_HEADER =
  /^((?: *- )* *(?:(?:[\w./-]+(?:\{\{[\w. ]*\}\}[\w./-]*)*|"[^"]*"|'[^']*'): +)?(?:&[\w.-]+ +)?)[|>][+-]?(?: +#.*| *)\r?\n$/;
const AFTER_KEY = / *: */y;

class Unsupported extends Error {}
const UNSUPPORTED = new Unsupported();

/**
 * Parses `text` several times faster than `parseFull`. Returns undefined for errors and rare syntax, so that
 * `parseFull` alone decides what is valid and how errors are worded.
 */
export function parseFast(text: string, budget: AliasBudget): Node[] | undefined {
  if (UNSUPPORTED_TEXT.test(text)) return undefined;
  const { spent } = budget;
  try {
    return new EventReader(text, parseEvents(text, { maxDepth: MAX_YAML_DEPTH / 2 }), budget).documents();
  } catch (error) {
    if (!(error instanceof Unsupported || error instanceof YAMLException || error instanceof Unreadable)) throw error;
    budget.spent = spent;
    return undefined;
  }
}

function matchEnd(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  if (!pattern.test(text)) throw UNSUPPORTED;
  return pattern.lastIndex;
}

function dashesIn(text: string): number {
  return text.match(INDENTED_DASHES)?.length ?? 0;
}

class EventReader {
  private next = 0;
  private readonly anchors = new Map<string, Node>();
  /** Indented `---` that have not been found within a scalar. */
  private strayDashes: number;

  constructor(
    private readonly text: string,
    private readonly events: Event[],
    private readonly budget: AliasBudget,
  ) {
    this.strayDashes = text.includes("---", 1) ? dashesIn(`\n${text}`) : 0;
  }

  documents(): Node[] {
    if (this.events.length === 0 && this.strayDashes === 0) return [];
    // `---` may be followed by a comment, but not by the document's first node.
    if (/^--- +[^ #\r\n]/m.test(this.text)) throw UNSUPPORTED;
    this.next++;
    const root = this.node(1, -1);
    // With a second document, aliases would be counted in another order.
    if (root.kind === "scalar" || this.next + 1 !== this.events.length) throw UNSUPPORTED;
    if (this.strayDashes > 0) throw UNSUPPORTED;
    return [root];
  }

  private ends(): boolean {
    if (this.events[this.next]?.type !== EVENT_ID.POP) return false;
    this.next++;
    return true;
  }

  /** `emptyAt` is the offset to use for an omitted value, or -1 if unknown. */
  private node(depth: number, emptyAt: number): Node {
    const event = this.events[this.next++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) throw UNSUPPORTED;
    const anchor = event.anchorStart < 0 ? undefined : this.text.slice(event.anchorStart, event.anchorEnd);
    if (anchor !== undefined && !ANCHOR_NAME.test(anchor)) throw UNSUPPORTED;
    if (event.type === EVENT_ID.ALIAS) {
      const target = this.anchors.get(anchor ?? "");
      if (!target) throw UNSUPPORTED;
      return expandAlias(target, depth, 0, this.budget);
    }
    if (event.tagStart >= 0) throw UNSUPPORTED;
    const isBlock = event.type !== EVENT_ID.SCALAR && event.style === COLLECTION_STYLE.BLOCK;
    if (anchor !== undefined) matchEnd(isBlock ? /(?: +#.*| *)\r?\n/y : /\s/y, this.text, event.anchorEnd);
    if (event.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN && this.isDetached(event.valueStart))
      throw UNSUPPORTED;
    const node = event.type === EVENT_ID.SCALAR ? this.scalar(event, emptyAt) : this.collection(event, depth);
    if (anchor !== undefined) this.anchors.set(anchor, node);
    return node;
  }

  private collection(event: MappingEvent | SequenceEvent, depth: number): Node {
    if (event.type === EVENT_ID.SEQUENCE) {
      const items: Node[] = [];
      while (!this.ends()) items.push(this.node(depth + 1, -1));
      return { kind: "list", items };
    }
    const { start } = event;
    if (event.style === COLLECTION_STYLE.FLOW && this.text.startsWith("{{", start)) return this.template(start);
    const entries = new Map<string, Node>();
    let merged: Node[] | undefined;
    while (!this.ends()) {
      const key = this.key();
      const value = this.node(depth + 1, matchEnd(AFTER_KEY, this.text, key.source.end));
      if (key.text === "<<") merged = [...(merged ?? []), value];
      else entries.set(key.text, value);
    }
    if (merged) mergeInto(entries, merged);
    return { kind: "map", entries };
  }

  private key(): Scalar {
    const event = this.events[this.next++];
    if (event?.type !== EVENT_ID.SCALAR || event.anchorStart >= 0) throw UNSUPPORTED;
    // yq writes every merge key in this way.
    if (event.tagStart >= 0 && !this.text.startsWith("!!merge <<: ", event.tagStart)) throw UNSUPPORTED;
    const key = this.scalar(event, -1);
    if (key.textAt === undefined) throw UNSUPPORTED;
    return key;
  }

  /** Whether a comment or a blank line comes between a value and its key or dash. */
  private isDetached(start: number): boolean {
    let at = start - 1;
    while (this.text[at] === " ") at--;
    return this.text[at] === "\n" && /#|^\s*$/.test(this.text.slice(this.text.lastIndexOf("\n", at - 1) + 1, at));
  }

  private template(start: number): Scalar {
    const end = matchEnd(TEMPLATE, this.text, start);
    if (!/^\{\{ *[\w.$][\w.$ |()/-]*\}\}$/.test(this.text.slice(start, end))) throw UNSUPPORTED;
    for (let open = 1; open > 0; ) {
      const type = this.events[this.next++]?.type;
      if (type === EVENT_ID.MAPPING) open++;
      else if (type !== EVENT_ID.SCALAR) open--;
    }
    return { kind: "scalar", text: this.text.slice(start, end), source: { start, end }, textAt: start };
  }

  private scalar(event: ScalarEvent, emptyAt: number): Scalar {
    const { text } = this;
    const { valueStart: start, valueEnd: end, style } = event;
    if (start < 0) {
      if (emptyAt < 0 || event.anchorStart >= 0) throw UNSUPPORTED;
      return scalarOf(text, "", emptyAt, emptyAt, "plain");
    }
    const value = getScalarValue(text, event);
    const isBlock = style === SCALAR_STYLE.LITERAL_BLOCK || style === SCALAR_STYLE.FOLDED_BLOCK;
    if (this.strayDashes > 0) this.strayDashes -= dashesIn(text.slice(isBlock ? start - 1 : start, end));
    if (style === SCALAR_STYLE.PLAIN) {
      UNSUPPORTED_START.lastIndex = start;
      if (UNSUPPORTED_START.test(text)) throw UNSUPPORTED;
      return scalarOf(text, value, start, end, "plain", event.fast);
    }
    if (style === SCALAR_STYLE.SINGLE_QUOTED || style === SCALAR_STYLE.DOUBLE_QUOTED) {
      if (!event.fast && UNSUPPORTED_QUOTED.test(text.slice(start, end))) throw UNSUPPORTED;
      return scalarOf(text, value, start - 1, end + 1, "quoted", event.fast);
    }
    // The event gives the position of the body. The `|` or `>` header is at the end of the line before it.
    const lineStart = text.lastIndexOf("\n", start - 2) + 1;
    const lead = BLOCK_HEADER.exec(text.slice(lineStart, start))?.[1];
    if (lead === undefined || !/\S/.test(value) || /^ +\r?\n|\n +\r?\n?$/.test(text.slice(start, end)))
      throw UNSUPPORTED;
    return scalarOf(text, value, lineStart + lead.length, end, "block");
  }
}
