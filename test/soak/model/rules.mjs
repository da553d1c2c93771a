// The gate read its clock somewhere between a push's start and end, so a timed rule "may", or "must", apply.
import { EMPTY, goesDownOrBack, hasOrder, isBelow, isOlder } from "./values.mjs";

export const WAITS = { window: 1500, flap: 2000, hold: 4000 };
const DAY = 24 * 60 * 60 * 1000;
const FREE_PREVIEWS = 2;
const NO_TAGS = ["null", "undefined", "none"];

function waiting(wait, since, push) {
  if (since === push || push.end - since.start < wait) return "must";
  return push.start - since.end < wait ? "may" : undefined;
}

export function holding(past, { tag, push }) {
  const holds = past.at(-1).holds.filter(({ value }) => value === tag);
  if (holds.some((hold) => hold.isSure && waiting(WAITS.hold, hold.push, push) === "must")) return "must";
  return holds.some((hold) => waiting(WAITS.hold, hold.push, push)) ? "may" : undefined;
}

/** The change by which a writer last replaced this tag. */
const leaving = (past, tag) => past.findLast((event, index) => past[index - 1]?.tag === tag && !event.push.isUnwritten);

function isFlap(past, tag) {
  const { tag: current } = past.at(-1);
  return isOlder(past, tag) && leaving(past, tag) !== undefined && current !== "latest" && !isBelow(current, tag);
}

const BOT_RULES = {
  window(past, { writer, push }) {
    const rival = past.findLast((event) => event.writer.isBot && event.writer.id !== writer.id);
    return rival && rival.push !== push ? waiting(WAITS.window, rival.push, push) : undefined;
  },
  flap(past, { tag, writer, push }) {
    if (!isFlap(past, tag)) return undefined;
    const left = leaving(past, tag);
    // One writer may switch between a version and a tag with no order, for a while.
    const isPreview = hasOrder(tag) !== hasOrder(past.at(-1).tag) && left.writer.id === writer.id;
    const [least, most] = ["isFlap", "isReturn"].map((kind) => {
      const returns = past.filter((event) => event.tag === tag && event[kind]).length;
      if (isPreview && returns < FREE_PREVIEWS) return undefined;
      return waiting(Math.min(WAITS.flap * 2 ** returns, DAY), left.push, push);
    });
    return least ?? (most && "may");
  },
  hold: holding,
  unpin(past, { tag }) {
    return NO_TAGS.includes(tag) || (tag === "latest" && !NO_TAGS.includes(past.at(-1).tag)) ? "must" : undefined;
  },
};

function certainties(past, change) {
  const { tag, declared, writer } = change;
  if (tag === EMPTY) return { unpin: writer.isBot && declared !== "explicit" && "must" };
  if (declared) {
    if (!writer.isBot) return {};
    const isRollback = declared === "explicit" && goesDownOrBack(past, tag);
    // A rollback of automation's own passes a hold, unless it exactly undoes the rollback that set it.
    const { tag: current, holds } = past.at(-1);
    const against = isRollback ? holds.filter(({ leftFor }) => leftFor === current) : holds;
    const certainty = holding([{ holds: against }], change);
    // The rules leave open whether a later hold on the same value replaces an earlier one.
    const isLatest = against.includes(holds.findLast(({ value }) => value === tag));
    return { hold: certainty && (isLatest ? certainty : "may") };
  }
  const ofBots = writer.isBot ? Object.entries(BOT_RULES).map(([id, rule]) => [id, rule(past, change)]) : [];
  return { downgrade: isBelow(tag, past.at(-1).floor) && "must", ...Object.fromEntries(ofBots) };
}

/** Pairs of a rule that refuses the change, and how surely. */
export const objections = (past, change) => Object.entries(certainties(past, change)).filter(([, how]) => how);

/** The rules that must warn of the change if it passes. */
export function warnings(past, change) {
  if (change.writer.isBot) return !change.declared && isFlap(past, change.tag) ? ["flap"] : [];
  return holding(past, change) === "must" ? ["hold"] : [];
}
