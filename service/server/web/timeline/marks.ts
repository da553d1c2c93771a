import { type Html, html } from "../parts/html.ts";
import type { Placement, TimelineEvent } from "./events.ts";

/** Each writer has a shape as well as a colour. The least active writers share the last one. */
const SHAPES = [
  "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  "M-4.5-4.5h9v9h-9z",
  "M0-6L6 5H-6z",
  "M0-6.5L6.5 0L0 6.5L-6.5 0z",
  "M0 6L6-5H-6z",
  "M-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z",
];

export const CROSS = html`<circle class="target" r="11"/><path class="cross" d="M-5-5L5 5M5-5L-5 5"/>`;
export const RING = html`<circle class="ring" r="9.5"/>`;

export const PLACEMENT_MARKS: Record<Placement["event"], { mark: Html; name: string }> = {
  deleted: { mark: html`<path class="placement" d="M-4-7h4v14h-4"/>`, name: "Deleted" },
  "put-back": { mark: html`<path class="placement" d="M4-7h-4v14h4"/>`, name: "Put back" },
  moved: { mark: html`<path class="placement" d="M-3-6L3 0L-3 6"/>`, name: "Moved" },
};

function shape(index: number): Html {
  return html`<path class="mark writer-${index}" d="${SHAPES[index]}"/>`;
}

export interface WriterMarks {
  of(writer: string): Html;
  /** 0 for the most active writer. */
  rank(writer: string): number;
  legend: [mark: Html, name: string][];
}

export function writerMarks(events: TimelineEvent[]): WriterMarks {
  const counts = new Map<string, number>();
  for (const { kind, writer } of events) if (kind === "version") counts.set(writer, (counts.get(writer) ?? 0) + 1);
  const writers = [...counts].sort((a, b) => b[1] - a[1]).map(([writer]) => writer);
  const shared = SHAPES.length - 1;
  const legend = writers.slice(0, SHAPES.length).map((writer, index): [Html, string] => {
    const isShared = index === shared && writers.length > SHAPES.length;
    return [shape(index), isShared ? `${writers.length - shared} other writers` : writer];
  });
  const rank = (writer: string): number => writers.indexOf(writer);
  return { of: (writer) => shape(Math.min(rank(writer), shared)), rank, legend };
}
