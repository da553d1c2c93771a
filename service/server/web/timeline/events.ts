import type { Timeline } from "../../../app/queries/schemas/pins.ts";

type TimelineVersion = Timeline["versions"][number];
type Refusal = Timeline["refused"][number];

/** `at` is in milliseconds, and never decreases from one event to the next. */
export type TimelineEvent = { at: number } & (
  | ({ kind: "version" } & TimelineVersion)
  | ({ kind: "refusal" } & Refusal)
);

/** Oldest first. Versions keep git's order, even where their commits' dates disagree with it. */
export function eventsOf({ versions, refused }: Timeline): TimelineEvent[] {
  let latest = Number.NEGATIVE_INFINITY;
  const landed = versions.map((version): TimelineEvent => {
    latest = Math.max(latest, Date.parse(version.time));
    return { ...version, kind: "version", at: latest };
  });
  const attempts = refused.map((it): TimelineEvent => ({ ...it, kind: "refusal", at: Date.parse(it.time) }));
  return [...landed, ...attempts].sort((a, b) => a.at - b.at);
}
