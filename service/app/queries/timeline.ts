import type { Provenance } from "../../core/evidence/types.ts";
import { isoTime } from "../../core/format/values.ts";
import { historyOf, type Ledger, type PinEvent } from "../../core/ledger/ledger.ts";
import { bringsVersion, eventTime, ownPrevious, placementOf } from "../../core/ledger/pin-history.ts";
import { workOutState } from "../../core/pin-state/pin-state.ts";
import { pinStatusOf } from "../../core/pin-state/status.ts";
import { directionOf, setsValue, valueChangeOf } from "../../core/pin-state/value-change.ts";
import type { Policy } from "../../core/policy/types.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import { allPinIds, type PinRow } from "../../infra/store/pin-store.ts";
import { takingTurns } from "../../infra/turns.ts";
import { listDecisions } from "./decisions.ts";
import type { DecisionView } from "./schemas/decisions.ts";
import type { Timeline } from "./schemas/pins.ts";

/** A pin with what its history is read from. */
export interface TracedPin {
  row: PinRow;
  latest: PinEvent;
  ledger: Ledger;
  policy: Policy;
  provenance: Provenance;
}

/** A move to a place that had a higher version is a downgrade there, although the pin keeps its own. */
function isVersion({ policy, provenance }: TracedPin, event: PinEvent): boolean {
  return bringsVersion(event) || (setsValue(event) && directionOf(valueChangeOf(policy, event, provenance)) === "down");
}

function factsOf(event: PinEvent): Pick<Timeline["versions"][number], "time" | "tag" | "digest" | "commit" | "writer"> {
  const { pin, step } = event;
  const time = isoTime(eventTime(event));
  return { time, tag: pin.tag, digest: pin.digest, commit: step.commit, writer: writerLabel(step.writer) };
}

async function versionsOf(
  { policy, latest, provenance }: TracedPin,
  events: PinEvent[],
): Promise<Timeline["versions"]> {
  const state = await takingTurns(workOutState(policy, latest, provenance));
  return events.map((event) => {
    const change = valueChangeOf(policy, event, provenance);
    return {
      ...factsOf(event),
      automation: change.automation,
      direction: change.from ? directionOf(change) : null,
      declared: state.declaredReason(event) ?? null,
      holdEndedBy: state.endedHolds?.get(event)?.by ?? null,
    };
  });
}

/** `history` starts at the first of `versions`. */
function placementsOf(history: PinEvent[], versions: Set<PinEvent>): Timeline["placements"] {
  let afterVersions = 0;
  return history.flatMap((it) => {
    if (versions.has(it)) afterVersions++;
    const event = placementOf(it);
    const from = event === "moved" ? (ownPrevious(it)?.pin.file ?? null) : null;
    return event ? { event, ...factsOf(it), file: it.pin.file, from, afterVersions } : [];
  });
}

/** Another pin may have had the place before this one, or have it now. The push's base tells which was meant. */
function refusalsOfPin({ ledger, latest }: TracedPin, ids: string[], decision: DecisionView): DecisionView["findings"] {
  const then = ledger.fork(ledger.positionOf(decision.base ?? ""));
  return decision.findings.filter(({ level, pinId, file, pin: key = "" }) => {
    if (level !== "refuse" || !ids.includes(pinId)) return false;
    return (then.lastAt({ file, key }) ?? latest).identity === latest.identity;
  });
}

async function refusedAttempts(
  viewer: Viewer,
  pin: TracedPin,
  since: number,
  limit: number,
): Promise<Timeline["refused"]> {
  const { id, repository, branch } = pin.row;
  const ids = await allPinIds(viewer, id);
  const { items } = await listDecisions(viewer, { repository, branch, verdict: "refuse", place: id, since, limit });
  return items.reverse().flatMap((it) => {
    const { id: decision, time, lastTime, count, writer, landed } = it;
    const own = refusalsOfPin(pin, ids, it);
    if (!own[0] || landed) return [];
    const { to: tag, digest = "" } = own[0];
    const rules = [...new Set(own.map(({ rule }) => rule))];
    return { decision, time, lastTime, count, tag, digest, writer: writer.label, rules };
  });
}

function tagsInOrder(pin: TracedPin, { versions, refused }: Pick<Timeline, "versions" | "refused">): string[] {
  const { compare } = pinStatusOf(pin.ledger, pin.policy, pin.latest, Date.now(), pin.provenance);
  const digests = new Map([...refused, ...versions].map(({ tag, digest }) => [tag, digest]));
  const isBelow = (low: string, high: string): boolean =>
    compare({ tag: low, digest: digests.get(low) ?? "" }, { tag: high, digest: digests.get(high) ?? "" }) === "up";
  const tags: string[] = [];
  // The order is partial, so each tag goes just below the first that is above it.
  for (const tag of new Set([...versions, ...refused].map((it) => it.tag))) {
    // Most tags are the highest so far. Skipping the search for them keeps it from delaying pushes.
    const isHighest = isBelow(tags.at(-1) ?? tag, tag);
    const above = isHighest ? -1 : tags.findIndex((other) => isBelow(tag, other));
    tags.splice(above < 0 ? tags.length : above, 0, tag);
  }
  return tags;
}

/** A pin's last `limit` versions, with its moves, its deletions and the attempts that were refused meanwhile. */
export async function timelineOf(viewer: Viewer, pin: TracedPin, limit: number): Promise<Timeline> {
  const history = historyOf(pin.latest).reverse();
  const all = history.filter((event) => isVersion(pin, event));
  const shown = all.slice(-limit);
  const [first = pin.latest] = shown;
  const versions = await versionsOf(pin, shown);
  const placements = placementsOf(history.slice(history.indexOf(first)), new Set(shown)).slice(-limit);
  const refused = await refusedAttempts(viewer, pin, first.step.time, limit);
  const tags = tagsInOrder(pin, { versions, refused });
  return { versions, earlier: all.length - shown.length, placements, refused, tags };
}
