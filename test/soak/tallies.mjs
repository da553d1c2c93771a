import { CASES } from "./model/cases.mjs";
import { count } from "./process.mjs";
import { KINDS } from "./writers.mjs";

/** A shorter run may miss a kind by chance. */
const PUSHES_FOR_EVERY_KIND = 1000;

/** Every name is listed, so that one which never occurs shows. */
function outcomesBy(names, pushes, isOf) {
  const tallyOf = (name) => {
    const tally = { tried: 0, landed: 0, overtaken: 0, refused: 0, undecided: 0 };
    for (const { outcome } of pushes.filter((push) => isOf(push, name))) {
      count(tally, "tried");
      count(tally, outcome);
    }
    return tally;
  };
  return Object.fromEntries(names.map((name) => [name, tallyOf(name)]));
}

/** `cases` has the model's names for what each judged push came to. */
export function tallied(pushes, cases) {
  const tallies = { outcomes: {}, refusals: {}, undecided: {} };
  for (const { outcome, rules, text } of pushes) {
    count(tallies.outcomes, outcome);
    for (const rule of rules) count(tallies.refusals, rule);
    const cause = /\[undecided\] (.*\S)/.exec(text)?.[1];
    if (cause) count(tallies.undecided, cause.replace(/\S*\/\S+|[0-9a-f]{7,}/g, "_"));
  }
  return {
    ...tallies,
    kinds: outcomesBy(KINDS, pushes, ({ kind }, name) => kind === name),
    cases: outcomesBy(Object.keys(CASES), pushes, (push, name) => cases.get(push)?.has(name)),
  };
}

export function untried({ kinds, cases }, total) {
  if (total < PUSHES_FOR_EVERY_KIND) return [];
  const missed = Object.entries({ ...kinds, ...cases }).filter(([, { tried, undecided }]) => tried === undecided);
  return missed.map(([name]) => `untested: no verdict on "${name}"`);
}
