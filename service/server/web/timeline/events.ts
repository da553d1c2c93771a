import type { Timeline } from "../../../app/queries/schemas/pins.ts";

type Version = { kind: "version" } & Timeline["versions"][number];
export type Placement = { kind: "placement" } & Timeline["placements"][number];
type Refusal = { kind: "refusal" } & Timeline["refused"][number];

/** `at` is in milliseconds, and never decreases from one event to the next. */
export type TimelineEvent = { at: number } & (Version | Placement | Refusal);

function inGitOrder({ versions, placements }: Timeline): (Version | Placement)[] {
  const events = versions.map((it): (Version | Placement)[] => [{ ...it, kind: "version" }]);
  for (const it of placements) events[it.afterVersions - 1]?.push({ ...it, kind: "placement" });
  return events.flat();
}

/** Oldest first. What landed keeps git's order, even where the commits' dates disagree with it. */
export function eventsOf(timeline: Timeline): TimelineEvent[] {
  let latest = Number.NEGATIVE_INFINITY;
  const landed = inGitOrder(timeline).map((event): TimelineEvent => {
    latest = Math.max(latest, Date.parse(event.time));
    return { ...event, at: latest };
  });
  const attempts = timeline.refused.map((it): TimelineEvent => ({ ...it, kind: "refusal", at: Date.parse(it.time) }));
  return [...landed, ...attempts].sort((a, b) => a.at - b.at);
}
