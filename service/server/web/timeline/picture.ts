import { counted } from "../../../core/format/text.ts";
import { type Content, type Html, html, link } from "../parts/html.ts";
import { clockText, tagText } from "../parts/text.ts";
import type { TimelineEvent } from "./events.ts";
import { tagLabels } from "./labels.ts";
import { CROSS, PLACEMENT_MARKS, RING, type WriterMarks, writerMarks } from "./marks.ts";
import { positionsOf, type Rows, rowsOf, ticksOf } from "./scale.ts";

// Widths are percentages and heights are pixels, so the picture fits any screen and its text keeps its size.
type Point = TimelineEvent & { x: number; y: number };

const AXIS_HEIGHT = 36;
const CHARACTER_WIDTH = 7.3;
/** So many fit across a phone of 320 pixels. */
const LABEL_LENGTH = 38;
const CROWDED = 50;
/** With more refusals than this, Tab skips their links, as it would take too long. The table has the same links. */
const MAX_TAB_STOPS = 12;

function xPercent(x: number): string {
  return `${(2 + 0.94 * x).toFixed(2)}%`;
}

function tagAxis({ labelled, yOf, height }: Rows): Html {
  const labels = [...tagLabels(labelled, LABEL_LENGTH)];
  const width = Math.ceil(CHARACTER_WIDTH * Math.max(...labels.map(([, text]) => text.length))) + 8;
  const texts = labels.map(([tag, text]) => html`<text x="${width - 8}" y="${yOf(tag) + 4}">${text}</text>`);
  return html`<svg class="tags wide" width="${width}" height="${height}" aria-hidden="true">${texts}</svg>`;
}

/** A phone has no room for an axis. There each label is above its row, at the end that is further from its marks. */
function rowLabels({ labelled, yOf }: Rows, points: Point[]): Html {
  const texts = [...tagLabels(labelled, LABEL_LENGTH)].map(([tag, text]) => {
    const xs = points.flatMap((it) => (it.tag === tag ? it.x : []));
    const [x, anchor] = Math.min(...xs) >= 100 - Math.max(...xs) ? ["0", "start"] : ["100%", "end"];
    return html`<text x="${x}" y="${yOf(tag) - 10}" text-anchor="${anchor}">${text}</text>`;
  });
  return html`<g class="row-labels narrow" aria-hidden="true">${texts}</g>`;
}

function timeAxis(points: Point[], height: number): Html[] {
  return ticksOf(points).map(({ x, at }, index, all) => {
    const anchor = index === 0 ? "start" : index === all.length - 1 ? "end" : "middle";
    const [day, time] = clockText(new Date(at).toISOString()).split(" ");
    return html`<g class="tick ${anchor === "middle" && "wide"}" text-anchor="${anchor}" aria-hidden="true">
      <line class="grid" x1="${xPercent(x)}" x2="${xPercent(x)}" y2="${height}"/>
      <text x="${xPercent(x)}" y="${height + 14}">${day}</text><text x="${xPercent(x)}" y="${height + 29}">${time}</text>
    </g>`;
  });
}

/** Draws each version as a line up to the next, and the last up to the right edge. A deleted pin leaves a gap. */
function steps(points: Point[]): Content[] {
  const landed = points.filter((point) => point.kind !== "refusal");
  return landed.map((point, index) => {
    const { x, y } = point;
    const next = landed[index + 1];
    const end = next ? xPercent(next.x) : "100%";
    const turn = next?.kind === "version" && next.direction === "down" ? "step down" : "step";
    const isGone = point.kind === "placement" && point.event === "deleted";
    return [
      html`<line class="${isGone ? "gone" : "step"}" x1="${xPercent(x)}" x2="${end}" y1="${y}" y2="${y}"/>`,
      next && next.y !== y && html`<line class="${turn}" x1="${end}" x2="${end}" y1="${y}" y2="${next.y}"/>`,
    ];
  });
}

function mark(point: Point, marks: WriterMarks, tabIndex: number): Html {
  const placed = (content: Content): Html => html`<svg x="${xPercent(point.x)}" y="${point.y}">${content}</svg>`;
  const what = `${tagText(point.tag)} by ${point.writer}, ${clockText(point.time)}`;
  if (point.kind === "version") {
    return placed([html`<title>${what}</title>`, point.declared !== null && RING, marks.of(point.writer)]);
  }
  if (point.kind === "placement") {
    const { mark: shape, name } = PLACEMENT_MARKS[point.event];
    return placed([html`<title>${name}: ${what}</title>`, shape]);
  }
  const title = `Refused ${counted(point.count, "time")} (${point.rules.join(", ")}): ${what}`;
  const count = point.count > 1 && html`<text class="count" y="-9" text-anchor="middle">${point.count}×</text>`;
  return placed(html`<a href="${link(`/decisions/${point.decision}`)}" tabindex="${tabIndex}" aria-label="${title}">
    <title>${title}</title>${CROSS}${count}</a>`);
}

function legend(points: Point[], marks: WriterMarks): Html {
  const versions = points.filter((point) => point.kind === "version");
  const keys = [...marks.legend];
  if (points.some(({ kind }) => kind === "refusal")) keys.push([CROSS, "Refused"]);
  for (const event of new Set(points.flatMap((it) => (it.kind === "placement" ? it.event : [])))) {
    keys.push([PLACEMENT_MARKS[event].mark, PLACEMENT_MARKS[event].name]);
  }
  if (versions.some(({ declared }) => declared !== null)) keys.push([RING, "Declared"]);
  if (versions.some(({ direction }) => direction === "down")) {
    keys.push([html`<line class="step down" y1="-9" y2="9"/>`, "Downgrade"]);
  }
  const icon = (shape: Html): Html =>
    html`<svg width="22" height="22" viewBox="-11 -11 22 22" aria-hidden="true">${shape}</svg>`;
  return html`<ul class="legend">${keys.map(([shape, name]) => html`<li>${icon(shape)}${name}</li>`)}</ul>`;
}

export function timelinePicture(events: TimelineEvent[], tags: string[]): Content {
  if (events.length === 0) return undefined;
  const rows = rowsOf(tags);
  const xs = positionsOf(events.map(({ at }) => at));
  const points = events.map((event, index): Point => ({ ...event, x: xs[index] ?? 0, y: rows.yOf(event.tag) }));
  const marks = writerMarks(events);
  const refusals = points.filter(({ kind }) => kind === "refusal");
  const placements = points.filter(({ kind }) => kind === "placement");
  // Rare writers are drawn last, so that a busy one does not hide them.
  const versions = points
    .filter(({ kind }) => kind === "version")
    .sort((a, b) => marks.rank(a.writer) - marks.rank(b.writer));
  const tabIndex = refusals.length > MAX_TAB_STOPS ? -1 : 0;
  const summary = `${counted(versions.length, "version change")} and ${counted(refusals.length, "refused attempt")} over time`;
  const grid = rows.labelled.map(rows.yOf).map((y) => html`<line class="grid" x2="100%" y1="${y}" y2="${y}"/>`);
  return html`<figure class="card timeline">
    ${legend(points, marks)}
    <div class="axes">
      ${tagAxis(rows)}
      <svg class="plot ${points.length > CROWDED && "crowded"}" height="${rows.height + AXIS_HEIGHT}" role="group"
        aria-label="${summary}. The History table lists them.">
        ${grid}${timeAxis(points, rows.height)}${steps(points)}
        ${[...versions, ...placements, ...refusals].map((point) => mark(point, marks, tabIndex))}${rowLabels(rows, points)}
      </svg>
    </div>
    <figcaption><small>Time is not to scale: busy stretches are widened. Tags with no order are stacked as they first appeared.</small></figcaption>
  </figure>`;
}
