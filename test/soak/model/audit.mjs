// This folder holds the rules, written apart from the product. It must import nothing from it.
//
// A push is `{writer, base, tip, option, start, end, outcome, rules, warnings}`, where `base` and `tip` are commits.
// Its `era` counts the restores before it. A restore is listed as a push too. It `isUnwritten`, and so is a push of the
// commits that it lost.
import { casesOf } from "./cases.mjs";
import { covering, eventOf, unwrittenEventOf } from "./events.mjs";
import { objections, warnings } from "./rules.mjs";
import { stepsOf } from "./steps.mjs";
import { EMPTY } from "./values.mjs";

/** Gives what the rules say of a push, and the pins as they would be after it. */
function judge(before, push) {
  const judged = { pins: { ...before }, found: [], warned: [], cases: [] };
  for (const { changes, ways, ...step } of stepsOf(push)) {
    for (const [pin, tag] of Object.entries(changes)) {
      const past = judged.pins[pin] ?? [];
      // An emptied file leaves its pin's past as it was, so getting the same tag back is no change.
      if (past.at(-1)?.tag === tag) continue;
      if (push.isUnwritten) {
        judged.pins[pin] = [...past, unwrittenEventOf(past, { tag, commit: step.commit, push })];
        continue;
      }
      const change = { ...step, tag, push, way: ways[pin], declared: covering(past, tag, ways[pin]) };
      if (past.length > 0) {
        const what = `${pin} ${past.at(-1).tag} -> ${tag || "an empty file"}`;
        judged.found.push(...objections(past, change).map(([rule, certainty]) => ({ rule, certainty, what })));
        judged.warned.push(...warnings(past, change).map((rule) => ({ rule, what })));
        judged.cases.push(...casesOf(past, change));
      }
      if (tag !== EMPTY) judged.pins[pin] = [...past, eventOf(past, change)];
    }
  }
  return judged;
}

function blame(push, { found, warned }) {
  const which = `${push.tip.id} by ${push.writer.name} (${push.kind})`;
  // A long refusal leaves findings out.
  const due = found.filter(({ certainty }) => certainty === "must" && !push.isCutShort);
  const unheeded = due.filter(({ rule }) => !push.rules.includes(rule));
  const verb = { landed: "landed", overtaken: "was accepted", refused: "was refused, but not" }[push.outcome];
  const baseless = push.rules.filter((rule) => !found.some((it) => it.rule === rule));
  const unsaid = push.outcome === "refused" ? [] : warned.filter(({ rule }) => !push.warnings.includes(rule));
  return [
    ...unheeded.map(({ rule, what }) => `forbidden: ${which} ${verb} against [${rule}]: ${what}`),
    ...baseless.map((rule) => `unjustified: ${which} was refused for [${rule}]`),
    ...unsaid.map(({ rule, what }) => `silent: ${which} ${verb} with no [${rule}] warning: ${what}`),
  ];
}

/** `landed` is in the branch's order. `others` were refused or overtaken, and each is judged on its own base. */
export function audit(landed, others) {
  const onBase = new Map(landed.map(({ era, tip }) => [`${era} ${tip.id}`, []]));
  for (const push of others) onBase.get(`${push.era} ${push.base.id}`)?.push(push);
  const problems = [];
  const cases = new Map();
  const after = (pins, push) => {
    const judged = judge(pins, push);
    problems.push(...blame(push, judged));
    cases.set(push, new Set(judged.cases));
    return judged.pins;
  };
  let pins = {};
  for (const push of landed) {
    pins = after(pins, push);
    for (const other of onBase.get(`${push.era} ${push.tip.id}`)) after(pins, other);
  }
  for (const push of others) {
    if (!cases.has(push)) problems.push(`lost: ${push.tip.id} was pushed onto a tip that nobody was told had landed`);
  }
  return { pins, cases, problems };
}
