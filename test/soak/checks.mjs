import { isDeepStrictEqual } from "node:util";
import { audit } from "./model/audit.mjs";
import { stepsOf } from "./model/steps.mjs";
import { count } from "./process.mjs";

const MOST_VERSIONS = 500;

/** Holds what the writers were told against git's record of the branch, and both against the rules. */
export function checkHistory({ moves, steps }, { founding, pushes, rewinds }) {
  const broken = pushes.filter(({ outcome }) => outcome === "broken");
  const problems = broken.map(({ tip, text }) => `unexplained: ${tip.id} failed with: ${text}`);
  const places = new Map(moves.map(({ era, tip }, place) => [`${era} ${tip}`, place]));
  const placeOf = ({ era, tip }) => places.get(`${era} ${tip.id}`);
  const landed = [founding, ...pushes, ...rewinds].filter(({ outcome }) => outcome === "landed");
  landed.sort((a, b) => placeOf(a) - placeOf(b));
  const told = {
    moves: landed.map(({ base, tip, era }) => ({ old: base?.id, tip: tip.id, era })),
    steps: landed.flatMap(stepsOf).map(({ commit, changes }) => ({ commit, changes })),
  };
  if (!isDeepStrictEqual(told, { moves, steps })) {
    problems.push("lost: git's reflog is not the pushes that were told they landed");
  }
  const others = pushes.filter(({ outcome }) => outcome === "refused" || outcome === "overtaken");
  const audited = audit(landed, others);
  return { ...audited, problems: [...problems, ...audited.problems] };
}

/** One replica's pins and their histories against git's. */
export async function checkPins(get, history, pins) {
  const problems = [];
  const expect = (what, actual, expected) => {
    if (isDeepStrictEqual(actual, expected)) return true;
    problems.push(`lost: ${what} is ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`);
    return false;
  };
  const { tip, commits } = (await get("/repositories")).items[0].branches[0];
  if (!expect("the service's branch", [tip, commits], [history.at(-1).commit, history.length])) return problems;
  const { items } = await get("/pins");
  expect("the list of files", items.map(({ file }) => file.replace(".yaml", "")).sort(), Object.keys(pins).sort());
  for (const { id, file, tag, floor } of items) {
    const events = pins[file.replace(".yaml", "")];
    expect(`the tag of ${file}`, tag, events.at(-1).tag);
    expect(`the floor of ${file}`, floor, events.at(-1).floor ?? null);
    const { versions, earlier } = (await get(`/pins/${id}?limit=${MOST_VERSIONS}`)).timeline;
    if (!expect(`the count of versions of ${file}`, earlier + versions.length, events.length)) continue;
    for (const [index, version] of versions.entries()) {
      const { tag, commit, declared, writer, push } = events[earlier + index];
      const time = Date.parse(version.time);
      const isOnTime = push.base === undefined || (push.start <= time && time <= push.end);
      const kept = [version.tag, version.commit, version.declared !== null, version.automation, isOnTime];
      const expected = [tag, commit, Boolean(declared), writer.isBot, true];
      // Nobody wrote a version that a restore took away or that came back after one.
      const known = push.isUnwritten ? 2 : expected.length;
      expect(`version ${earlier + index} of ${file}`, kept.slice(0, known), expected.slice(0, known));
    }
  }
  return problems;
}

/** Every answer that a writer got must be on record. More may be, since an answer can be lost on its way. */
export async function checkDecisions(get, pushes) {
  const stored = [];
  for (let cursor = ""; cursor !== undefined; ) {
    const { items, next } = await get(`/decisions?limit=500${cursor}`);
    stored.push(...items);
    cursor = next ? `&cursor=${encodeURIComponent(next)}` : undefined;
  }
  const withVerdict = (wanted) => stored.filter(({ verdict }) => verdict === wanted);
  const accepted = new Map(withVerdict("accept").map((it) => [it.commit, it]));
  const refused = new Map(withVerdict("refuse").map((it) => [it.id, it.count]));
  const problems = [];
  const told = {};
  for (const push of pushes) {
    const [{ outcome, decision }, tip] = [push, push.tip.id];
    const record = accepted.get(tip);
    if (outcome === "refused") count(told, decision);
    if (!record && (outcome === "landed" || outcome === "overtaken")) problems.push(`lost: the acceptance of ${tip}`);
    // One that was accepted on the last tip, and never heard of it, could still land. Lost commits had landed before.
    if (record && !push.isUnwritten && Boolean(record.landed) !== (outcome === "landed")) {
      problems.push(`lost: ${tip} was ${outcome}, and its decision has landed: ${record.landed}`);
    }
  }
  for (const [id, times] of Object.entries(told)) {
    const kept = refused.get(id) ?? 0;
    if (kept < times) problems.push(`lost: refusal ${id} was given ${times} times, and counted ${kept} times`);
  }
  const recorded = stored.reduce((sum, it) => sum + it.count, 0);
  if (recorded > pushes.length) problems.push(`invented: ${recorded} decisions on ${pushes.length} pushes`);
  return { recorded, problems };
}
