import type { BranchActions } from "../../core/actions/types.ts";
import { type Admitted, admittedTags, type FluxChoice, fluxChoiceFor, tagsAbove } from "../../core/evidence/behind.ts";
import type { Provenance } from "../../core/evidence/types.ts";
import { utcText } from "../../core/format/values.ts";
import { groupBy } from "../../core/group-by.ts";
import { awaitsRelease, changeBetween } from "../../core/judge/finding.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import type { Ledger, PinEvent } from "../../core/ledger/ledger.ts";
import { workOutState } from "../../core/pin-state/pin-state.ts";
import { type PinStatus, pinStatusOf } from "../../core/pin-state/status.ts";
import { isJudged } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { Work } from "../../core/work.ts";
import type { NewAlert } from "../../infra/store/alert-store.ts";
import { idOf } from "../../infra/store/ids.ts";
import type { Judge } from "../gate/prepare-judge.ts";

/** A pin that Flux should keep up to date. */
export interface FollowedPin {
  branch: string;
  ledger: Ledger;
  policy: Policy;
  event: PinEvent;
  choice: FluxChoice;
  provenance?: Provenance;
  actions?: BranchActions;
  judge?: Judge;
}

/** A pin that is below what Flux would write, and that nothing holds. */
export interface Lag extends FollowedPin {
  highest: string;
  /** When the first of the tags above it was seen. */
  since: number;
}

/** Of the tags above one pin, only this many get a time, besides the highest. */
const TAGS_REMEMBERED = 50;
const CHANGES_KEPT = 100;

export function* followedPins(branch: string, ledger: Ledger, policy: Policy): Work<FollowedPin[]> {
  const followed: FollowedPin[] = [];
  for (const event of ledger.latestEvents()) {
    const { deleted, pin } = event;
    const choice = deleted || !pin.tag ? undefined : fluxChoiceFor(pin, ledger);
    if (choice && isJudged(policy, pin)) followed.push({ branch, ledger, policy, event, choice });
    yield;
  }
  return followed;
}

/** Whether the gate would refuse automation this tag, so that the pin stays on purpose. */
function isHeldBack({ holds, floors, order }: PinStatus, tag: string): boolean {
  const isHeld = holds.some(({ value }) => value.split("@")[0] === tag || order.compare(value, tag) === "same");
  return isHeld || floors.some(({ pin }) => order.compare(tag, pin.tag) === "up");
}

/**
 * Compares the pins of one image with its tags. `firstSeen` is what the last call returned. A tag keeps its time for as
 * long as a pin is behind it, so newer tags restart no clock.
 */
export function* findLags(
  pins: FollowedPin[],
  tags: string[],
  firstSeen: Map<string, number>,
  now: number,
): Work<{ lags: Lag[]; firstSeen: Map<string, number> }> {
  const found = { lags: [] as Lag[], firstSeen: new Map<string, number>() };
  for (const alike of groupBy(pins, ({ choice }) => JSON.stringify(choice)).values()) {
    const admitted = alike[0] && (yield* admittedTags(alike[0].choice, tags));
    if (!admitted) continue;
    const aboveByTag = new Map<string, string[]>();
    for (const followed of alike) {
      const { tag } = followed.event.pin;
      const above = aboveByTag.get(tag) ?? knownFirst(yield* tagsAbove(followed.choice, admitted, tag), firstSeen);
      aboveByTag.set(tag, above);
      const missed = yield* missedTags(followed, admitted, above, now);
      const times = missed.map((it) => firstSeen.get(it) ?? now);
      for (const it of missed) found.firstSeen.set(it, firstSeen.get(it) ?? now);
      if (missed.length > 0) found.lags.push({ ...followed, highest: admitted.highest, since: Math.min(...times) });
    }
  }
  return found;
}

/** The tags that were seen first, and no more than are remembered. */
function knownFirst(tags: string[], firstSeen: Map<string, number>): string[] {
  const known = tags.filter((tag) => firstSeen.has(tag));
  known.sort((a, b) => (firstSeen.get(a) ?? 0) - (firstSeen.get(b) ?? 0));
  return [...known, ...tags.filter((tag) => !firstSeen.has(tag))].slice(0, TAGS_REMEMBERED);
}

function* missedTags(followed: FollowedPin, { highest }: Admitted, above: string[], now: number): Work<string[]> {
  const { ledger, policy, event, provenance, actions } = followed;
  yield;
  if (above.length === 0) return [];
  yield* workOutState(policy, event, provenance);
  const status = pinStatusOf(ledger, policy, event, now, provenance, actions);
  // Flux asks only for the highest, so while that is held it writes no other.
  if (isHeldBack(status, highest) || (yield* mustWait(followed, highest, now))) return [];
  return [highest, ...above.filter((tag) => !isHeldBack(status, tag))];
}

/** Whether a lock, a freeze or an earlier stage keeps this tag out. */
function* mustWait({ judge, event: { pin } }: FollowedPin, tag: string, now: number): Work<boolean> {
  if (!judge) return false;
  const changes = [{ before: pin, after: { ...pin, tag, digest: "" } }];
  const { findings } = yield* judge.judgingPush([{ commit: "", writer: { name: "", email: "" }, time: now, changes }]);
  return findings.some((it) => it.level === "refuse" && awaitsRelease(it));
}

/** One alert for each image on each branch, however many pins it has. */
export function behindAlerts(lags: Lag[]): NewAlert[] {
  const byKey = groupBy(lags, ({ branch, choice }) => `behind ${idOf(branch, choice.image)}`);
  return [...byKey].flatMap(([key, own]) => {
    const [first] = own.sort((a, b) => a.since - b.since);
    if (!first) return [];
    const { branch, choice, since, event } = first;
    const changes = own.map(({ ledger, event: last, highest }) => {
      const { pin } = last;
      const image = pin.image || choice.image;
      return changeBetween(pin, { ...pin, line: ledger.lineOf(last), image, tag: highest, digest: "" });
    });
    const check = event.pin.marker
      ? `the ImagePolicy ${event.pin.marker}, its ImageRepository and the ImageUpdateAutomation are ready and not suspended`
      : "Flux v1 is running and the workload is automated";
    const text = `${choice.image} is behind on ${branch}: its registry has had a higher tag since ${utcText(since)}, and Flux has not written ${listOfChanges(changes)}. Check that ${check}, and that its pushes are accepted.`;
    return { key, event: "behind", since, text, details: { branch, changes: changes.slice(0, CHANGES_KEPT) } };
  });
}
