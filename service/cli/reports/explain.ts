import type { EvidenceOptions } from "../../app/evidence/outside.ts";
import { findPins, similarNames } from "../../core/actions/target.ts";
import { UserError } from "../../core/errors.ts";
import type { Evidence } from "../../core/evidence/types.ts";
import { columns, counted } from "../../core/format/text.ts";
import { imageText, isoTime, minuteText, shortId, utcText, valueText } from "../../core/format/values.ts";
import type { Selector } from "../../core/ledger/image-policies.ts";
import { historyOf, isPlaceholder, type PinEvent } from "../../core/ledger/ledger.ts";
import { bringsVersion, versionSetter } from "../../core/ledger/pin-history.ts";
import { type PinState, stateAfter } from "../../core/pin-state/pin-state.ts";
import { type PinStatus, pinStatusOf } from "../../core/pin-state/status.ts";
import { changesValue, directionOf, lastSetter, valueChangeOf, whenAndWho } from "../../core/pin-state/value-change.ts";
import { weigh } from "../../core/pin-state/weigh.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { periodAt } from "../../core/policy/calendar.ts";
import { formatDuration } from "../../core/policy/duration.ts";
import { originLines, settingOrigins } from "../../core/policy/origins.ts";
import { isIgnored, isSelected, kindMode } from "../../core/policy/settings.ts";
import { earlierStageOf } from "../../core/policy/stages.ts";
import type { PinSettings, Policy } from "../../core/policy/types.ts";
import { isAutomation, writerLabel } from "../../core/policy/writers.ts";
import { RULE_SETTINGS } from "../../core/rules/index.ts";
import { isInferred } from "../../core/tags/order.ts";
import type { TagSelection } from "../../core/tags/types.ts";
import { printLines } from "../../infra/terminal.ts";
import { lookUpHistory } from "../local/local-evidence.ts";
import { type LocalOptions, withGivenRepository } from "../local/local-repository.ts";
import { type PinStatusAtLine, withLines } from "../local/pin-lines.ts";
import { readHistory } from "../local/read-history.ts";

export interface ExplainOptions extends EvidenceOptions, LocalOptions {
  all?: boolean;
}

export async function explain(name: string, given: string | undefined, options: ExplainOptions): Promise<number> {
  if (name.trim() === "") throw new UserError("explain needs the name of an image, a file or a folder.");
  return withGivenRepository(options, async (local) => {
    const history = await readHistory(local, given);
    const { revision, tip, ledger, policy } = history;
    const events = ledger.latestEvents();
    const found = findPins(events, name);
    if (found.length === 0) {
      const live = events.filter(({ deleted }) => !deleted).map(({ pin }) => pin);
      const near = similarNames(live, name);
      const hint = near.length > 0 ? `Did you mean ${near.join(", ")}?` : 'List them with "highwater pins".';
      throw new UserError(`No pin of ${revision} matches "${name}". ${hint}`);
    }
    const now = Date.now();
    const shown = found.flatMap((event) => historyOf(event).slice(0, options.all ? undefined : RECENT));
    const evidence = await lookUpHistory(local, options, history, shown);
    const statuses = found.map((event) => pinStatusOf(ledger, policy, event, now, evidence.provenance));
    const blocks = (await withLines(local.repository, tip, statuses, policy.pins)).map((status) =>
      explanation(status, {
        policy,
        evidence,
        selector: ledger.selectorFor(status.event.pin.marker),
        now,
        all: options.all,
      }),
    );
    printLines(blocks.flatMap((lines) => ["", ...lines]).slice(1));
    return 0;
  });
}

interface ExplainContext {
  policy: Policy;
  evidence: Evidence;
  selector: Selector | undefined;
  now: number;
  all?: boolean;
}

const RECENT = 10;

function explanation(status: PinStatusAtLine, { policy, evidence, selector, now, all }: ExplainContext): string[] {
  const { event, line, settings } = status;
  const { pin } = event;
  const history = historyOf(event);
  const shown = all ? history : history.slice(0, RECENT);
  const earlier = history.length - shown.length;
  const state = stateAfter(policy, event, evidence.provenance);
  return [
    `${pin.file}${event.deleted ? " (deleted)" : `:${line}`}  ${imageText(pin.image, pin.kind)}  ${valueText(pin)}`,
    ...(isIgnored(policy, pin.file) ? ["  The policy ignores this file, so no rule applies."] : []),
    ...(pin.kind ? field("Kind", [`${pin.kind}, which "kinds" sets to ${kindMode(settings, pin.kind)}`]) : []),
    ...field("Floor", floorLines(status, now)),
    ...field("Holds", holdLines(status, now)),
    ...field("Writers", writerLines(history, policy)),
    ...field("Order", orderLines(status, selector)),
    ...evidenceLines(event, evidence),
    ...field("Settings", settingLines(settings, pin, policy)),
    ...field("Set by", [...originLines(settingOrigins(policy, [pin])), "every other setting is a default"]),
    "  History, the latest first (UTC):",
    ...columns(shown.map((it) => historyRow(it, policy, state, evidence))).map((row) => `    ${row}`),
    ...(earlier > 0 ? [`    For ${counted(earlier, "earlier change")}, add --all.`] : []),
  ];
}

function field(label: string, lines: string[]): string[] {
  return (lines.length > 0 ? lines : ["none"]).map(
    (line, index) => `  ${(index ? "" : `${label}:`).padEnd(10)}${line}`,
  );
}

function belowFloorLine({ floor }: PinSettings): string {
  const lapse = floor === "all-time" ? "" : " After seven days below it, any upgrade passes.";
  return `The pin sits below it. Its next tag must reach the floor, or be a declared rollback.${lapse}`;
}

function floorLines({ floor, floors, isBelowFloor, settings }: PinStatus, now: number): string[] {
  if (!floor) return ["none, since no tag so far had an order"];
  const others = floors.filter((it) => it !== floor).map(({ pin }) => pin.tag);
  const more = others.length > RECENT ? ` and ${others.length - RECENT} more` : "";
  return [
    `${floor.pin.tag}, set ${whenAndWho(versionSetter(floor), now)}`,
    ...(isBelowFloor ? [belowFloorLine(settings)] : []),
    ...(others.length > 0 ? [`For tags of other kinds: ${others.slice(-RECENT).join(", ")}${more}`] : []),
  ];
}

function holdLines({ holds }: PinStatus, now: number): string[] {
  return holds.map(({ kind, value, until, event, rollback }) => {
    let end = Number.isFinite(until) ? `until ${minuteText(until)} UTC` : "until a person puts it back";
    if (kind === "excluded") end = "while its ImagePolicy excludes it";
    return `${value} ${end}, rolled back ${whenAndWho(event, now, rollback.by)}`;
  });
}

function writerLines(history: PinEvent[], policy: Policy): string[] {
  const counts = new Map<string, number>();
  for (const { step } of history.filter((event) => bringsVersion(event) && !isPlaceholder(event))) {
    const kind = isAutomation(policy, step.writer) ? "automation" : "person";
    const writer = `${writerLabel(step.writer)} <${step.writer.email}> (${kind})`;
    counts.set(writer, (counts.get(writer) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([writer, count]) => `${writer}, ${counted(count, "change")}`);
}

function orderLines({ settings: { order }, event: { pin } }: PinStatus, selector: Selector | undefined): string[] {
  const stated = selector?.policy.by ?? pin.order;
  const source = selector?.policy.by ? "its ImagePolicy" : "its annotation";
  let text = typeof order === "string" ? order : selectionText(order);
  if (isInferred(order) && stated) text = `${stated} from ${source}, then ${order}`;
  if (!pin.marker) return [text];
  const selection = selector
    ? selectionText(selector.policy) || "states no order or filter"
    : "not in the repository, or its copies disagree";
  return [text, `ImagePolicy ${pin.marker}: ${selection}`];
}

function evidenceLines(event: PinEvent, { provenance, lookupFor }: Evidence): string[] {
  const { commit, created } = provenance.factsOf(event.pin) ?? {};
  const { registry, isPresent, current } = lookupFor(lastSetter(event) ?? event) ?? {};
  const where = commit?.isOnDefault ? "on its default branch" : "not on its default branch, so it sets no floor";
  const lines = [
    commit && `commit ${shortId(commit.id)} of ${commit.source}, ${where}`,
    created && `built at ${isoTime(created)}`,
    isPresent !== undefined && `${registry} ${isPresent ? "has" : "does not have"} it`,
    current && current !== event.pin.digest && `its tag now has ${valueText({ ...event.pin, digest: current })}`,
  ].filter((line) => typeof line === "string");
  return lines.length > 0 ? field("Evidence", lines) : [];
}

function selectionText({ by, descending, range, pattern, extract }: TagSelection): string {
  const parts = [by, descending && "descending", range && `range ${range}`, pattern && `pattern ${pattern}`];
  return [...parts, extract && `extract ${extract}`].filter(Boolean).join(", ");
}

/** The rules' choices go on the first line, and their durations on the second. Its stage and next freezes follow. */
function settingLines(settings: PinSettings, pin: PlacedPin, { freeze }: Policy): string[] {
  const values: Record<string, unknown> = { ...settings };
  const choices = [`mode ${settings.mode}`];
  const waits: string[] = [];
  for (const [key] of RULE_SETTINGS) {
    const value = values[key];
    if (typeof value === "number") waits.push(`${key} ${value ? formatDuration(value) : "off"}`);
    else if (typeof value === "string") choices.push(`${key} ${value}`);
  }
  const stage = earlierStageOf(settings, pin);
  const periods = freeze.flatMap((it) => (isSelected(it, pin.file, pin.image) && periodAt(it, Date.now())) || []);
  return [
    [...choices, `rollbackBy [${settings.rollbackBy.join(", ")}]`].join(", "),
    waits.join(", "),
    ...(stage ? [`after ${stage.paths.join(", ")}, soak ${formatDuration(stage.soak)}`] : []),
    ...periods.map(
      ({ from, until }) => `frozen from ${utcText(from)}${Number.isFinite(until) ? ` until ${utcText(until)}` : ""}`,
    ),
  ];
}

function historyRow(event: PinEvent, policy: Policy, state: PinState, evidence: Evidence): string[] {
  const { step, pin } = event;
  const time = isPlaceholder(event) ? "in or before" : minuteText(step.time);
  return [time, shortId(step.commit), valueText(pin), writerLabel(step.writer), notes(event, policy, state, evidence)];
}

function notes(event: PinEvent, policy: Policy, state: PinState, evidence: Evidence): string {
  const { pin, previous, deleted } = event;
  if (deleted) return "deleted";
  if (!previous) return pin.inheritedFrom ? `inherited from ${pin.inheritedFrom}` : "added";
  const was = previous.pin;
  const direction = directionOf(
    weigh(valueChangeOf(policy, event, evidence.provenance), state.floors, evidence.lookupFor(event)),
  );
  const words = { up: "up", down: "down", same: "same version", unordered: "no order" };
  const rollback = state.rollbacks?.get(event);
  const ended = state.endedHolds?.get(event);
  const declared = state.declaredReason(event);
  const all = [
    previous.deleted && "put back",
    changesValue(event) && was.tag === pin.tag && "new digest",
    changesValue(event) && (was.tag !== pin.tag || direction !== "same") && words[direction],
    was.file === pin.file ? was.key !== pin.key && "moved within the file" : `moved from ${was.file}`,
    pin.inheritedFrom && `inherited from ${pin.inheritedFrom}`,
    was.image !== pin.image && `was ${imageText(was.image, was.kind)}`,
    was.marker !== pin.marker && (pin.marker ? `marked ${pin.marker}` : "marker removed"),
    declared !== undefined && `declared: ${declared}`,
    rollback?.kind === "image-policy" && `${rollback.by} ${rollback.reason}`,
    rollback?.kind === "followed" && rollback.reason,
    ended && `${ended.by} ended the hold`,
  ];
  return all.filter(Boolean).join(", ");
}
