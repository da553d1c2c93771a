// The rules, written apart from the product. It must import nothing from it.
//
// A push is `{writer, base, tip, start, end, outcome, rules}`, and a step `{commit, declared, changes: {pin: tag}}`.
// The gate read its clock somewhere between a push's start and end, so a timed rule may, or must, apply.

export const WAITS = { window: 1500, flap: 2000, hold: 4000 };
const DAY = 24 * 60 * 60 * 1000;

const numbers = (tag) => /^v?(\d+)\.(\d+)\.(\d+)$/.exec(tag)?.slice(1).map(Number);

function isBelow(tag, other) {
  const [a, b] = [numbers(tag), numbers(other)];
  return Boolean(a && b) && (a[0] - b[0] || a[1] - b[1] || a[2] - b[2]) < 0;
}

function waiting(wait, since, push) {
  if (since.push === push || push.end - since.push.start < wait) return "must";
  return push.start - since.push.end < wait ? "may" : undefined;
}

function goesBack(past, tag) {
  const firstHeld = (value) => past.findIndex((event) => event.tag === value);
  return firstHeld(tag) >= 0 && firstHeld(tag) < firstHeld(past.at(-1).tag);
}

/** What the pin went through since it last held `tag`. */
function sinceHeld(past, tag) {
  const last = past.findLastIndex((event) => event.tag === tag);
  return last < 0 ? [] : past.slice(last + 1);
}

const BOT_RULES = {
  window(past, _tag, push) {
    const rival = past.findLast(({ push: { writer } }) => writer.isBot && writer.name !== push.writer.name);
    return rival && waiting(WAITS.window, rival, push);
  },
  flap(past, tag, push) {
    if (!goesBack(past, tag) || isBelow(past.at(-1).tag, tag)) return undefined;
    const returns = past.filter((event) => event.tag === tag && event.isReturn).length;
    return waiting(Math.min(WAITS.flap * 2 ** returns, DAY), sinceHeld(past, tag)[0], push);
  },
  hold(past, tag, push) {
    const since = sinceHeld(past, tag);
    if (!numbers(tag)) return since[0]?.declared ? waiting(WAITS.hold, since[0], push) : undefined;
    const [first, ...later] = since.filter((event) => event.isRollback && isBelow(event.tag, tag));
    // The rules leave open whether a second rollback renews the first one's hold.
    const isRenewed = later.some((event) => waiting(WAITS.hold, event, push));
    return first && (waiting(WAITS.hold, first, push) ?? (isRenewed ? "may" : undefined));
  },
};

function objections(past, tag, push) {
  const found = isBelow(tag, past.at(-1).floor) ? [["downgrade", "must"]] : [];
  if (push.writer.isBot) found.push(...Object.entries(BOT_RULES).map(([id, rule]) => [id, rule(past, tag, push)]));
  return found.filter(([, certainty]) => certainty);
}

function eventOf(past, tag, { commit, declared }, push) {
  const floor = past.at(-1)?.floor ?? tag;
  const isRollback = isBelow(tag, floor) && (declared || !push.writer.isBot);
  const isReturn = push.writer.isBot && goesBack(past, tag);
  return { tag, commit, declared, push, isRollback, isReturn, floor: isRollback || isBelow(floor, tag) ? tag : floor };
}

/** Gives the rules' objections to a push, and the pins as they would be after it. */
function judge(before, push) {
  const pins = { ...before };
  const found = [];
  for (const step of push.steps) {
    for (const [pin, tag] of Object.entries(step.changes)) {
      const past = pins[pin] ?? [];
      if (past.length > 0 && !step.declared) {
        for (const [rule, certainty] of objections(past, tag, push)) {
          found.push({ rule, certainty, what: `${pin} ${past.at(-1).tag} -> ${tag}` });
        }
      }
      pins[pin] = [...past, eventOf(past, tag, step, push)];
    }
  }
  return { pins, found };
}

function blame(push, found) {
  const which = `${push.tip} by ${push.writer.name}`;
  const unheeded = found.filter(({ rule, certainty }) => certainty === "must" && !push.rules.includes(rule));
  const verb = { landed: "landed", overtaken: "was accepted", refused: "was refused, but not" }[push.outcome];
  const baseless = push.rules.filter((rule) => !found.some((it) => it.rule === rule));
  return [
    ...unheeded.map(({ rule, what }) => `forbidden: ${which} ${verb} against [${rule}]: ${what}`),
    ...baseless.map((rule) => `unjustified: ${which} was refused for [${rule}]`),
  ];
}

/** `landed` is in the branch's order. `others` were refused or overtaken, and each is judged on its own base. */
export function audit(landed, others) {
  const onBase = new Map(landed.map(({ tip }) => [tip, []]));
  for (const push of others) onBase.get(push.base).push(push);
  const problems = [];
  let pins = {};
  for (const push of landed) {
    const judged = judge(pins, push);
    pins = judged.pins;
    problems.push(...blame(push, judged.found));
    for (const other of onBase.get(push.tip)) problems.push(...blame(other, judge(pins, other).found));
  }
  return { pins, problems };
}
