import { counted } from "../../../core/format/text.ts";
import { valueText } from "../../../core/format/values.ts";
import { table } from "../parts/blocks.ts";
import { type Content, type Html, html, link } from "../parts/html.ts";
import { badge, clock, commitId } from "../parts/text.ts";
import type { TimelineEvent } from "./events.ts";
import { PLACEMENT_MARKS } from "./marks.ts";

const DIRECTION_LABELS = {
  up: "Upgrade",
  down: badge("Downgrade", "warn"),
  same: "Same version",
  unordered: "Change with no order",
};

function eventCell(event: TimelineEvent): Content {
  if (event.kind === "refusal") {
    const repeats =
      event.count > 1 && html`<small>${counted(event.count, "time")}, last at ${clock(event.lastTime)}</small>`;
    return html`${badge("Refused", "bad")} ${event.rules.join(", ")}${repeats}`;
  }
  if (event.kind === "placement") {
    const { name } = PLACEMENT_MARKS[event.event];
    const where = event.from === null ? event.file : `${event.from} → ${event.file}`;
    return html`${event.event === "deleted" ? badge(name, "warn") : name}<small>${where}</small>`;
  }
  const label = event.direction ? DIRECTION_LABELS[event.direction] : "Added";
  return [
    label,
    event.declared !== null && html`<small>Declared: ${event.declared}</small>`,
    event.holdEndedBy !== null && html`<small>${event.holdEndedBy} ended the hold</small>`,
  ];
}

/** All that the picture shows, as text, the latest first. */
export function timelineTable(events: TimelineEvent[]): Html {
  return table("History", events.toReversed(), {
    Time: ({ time }) => clock(time),
    Version: (event) => html`<code>${valueText(event)}</code>`,
    Event: eventCell,
    Writer: ({ writer }) => writer,
    Record: (event) =>
      event.kind !== "refusal"
        ? commitId(event.commit)
        : html`<a href="${link(`/decisions/${event.decision}`)}">Decision</a>`,
  });
}
