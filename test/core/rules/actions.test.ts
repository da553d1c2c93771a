import { describe, expect, test } from "vitest";
import { actionsOn } from "../../../service/core/actions/types.ts";
import { joinStep, splitStep } from "../../../service/core/ledger/stored-step.ts";
import { holdKey } from "../../../service/core/pin-state/holds.ts";
import { stateAfter } from "../../../service/core/pin-state/pin-state.ts";
import { pinStatuses, pinStatusOf } from "../../../service/core/pin-state/status.ts";
import { finish } from "../../../service/core/work.ts";
import { BOT, PERSON, RIVAL } from "../../support/story.ts";
import { at, fleet, gone, HOUR, lock } from "./incident.ts";

const prodOf = ({ ledger, policy, now }) =>
  pinStatuses(ledger, policy, now, ({ file }) => file !== "staging/web.yaml")[0];

/** Has a push refused, and allows what was refused in it. */
function allowed(story, writer, files) {
  expect(story.push(writer, files).join()).toContain("refuse");
  for (const { file, rule, pin, image, from, to, digest = "" } of story.findings) {
    const what = pin === undefined ? { rule } : { change: { pin, image, from, to, digest } };
    const times = { time: story.now, until: story.now + HOUR };
    story.actions.push({
      kind: "allow",
      id: `${file} ${to}`,
      writer,
      file,
      ...what,
      by: "oncall",
      reason: "bad build",
      ...times,
    });
  }
  return story;
}

describe("an allowance", () => {
  const down = at("prod", "1.1.0");

  test("lands as a rollback by the operator, whatever rollbackBy says", () => {
    const story = allowed(fleet("rollbackBy: []"), BOT, down);
    expect(story.push(BOT, down)).toEqual(["downgrade allow"]);
    expect(story.findings[0].message).toMatch(/Allowed by oncall: bad build$/);
    expect(prodOf(story)).toMatchObject({
      isBelowFloor: false,
      holds: [{ value: "1.2.0", rollback: { by: "oncall" } }],
    });
    const { step } = story.ledger.last;
    const { observed, derived } = JSON.parse(JSON.stringify(splitStep(step)));
    expect(joinStep(observed, derived).changes[0].allowed).toEqual(step.changes[0].allowed);
  });

  test.each([
    ["another author", RIVAL, down],
    ["another email", { ...BOT, email: "other@example.test" }, down],
    ["another pusher", { ...BOT, pusher: "other" }, down],
    ["another value", BOT, at("prod", "1.0.0")],
    ["another pin", BOT, at("staging", "1.1.0")],
  ])("is not for %s", (_, writer, files) => {
    expect(allowed(fleet(), BOT, down).push(writer, files)).toEqual(["downgrade refuse"]);
  });

  test("is not for a longer way down, or for after its hour", () => {
    expect(allowed(fleet(), BOT, down).lands(PERSON, at("prod", "1.3.0")).push(BOT, down)).toEqual([
      "downgrade refuse",
    ]);
    expect(allowed(fleet(), BOT, down).wait("1h").push(BOT, down)).toEqual(["downgrade refuse"]);
  });

  test("counts once within one push", () => {
    const story = allowed(fleet("hold: off\nflap: off"), BOT, down);
    const steps = [down, at("prod", "1.2.0"), down].map((files, index) => {
      const step = { ...story.step(BOT, files), commit: String(index).repeat(40) };
      Object.assign(story.files, files);
      return step;
    });
    expect(finish(story.judge().judgingPush(steps)).findings.map(({ level }) => level)).toEqual(["allow", "refuse"]);
  });

  test.each([
    ["hold", () => fleet().lands(PERSON, down, "it crashes"), at("prod", "1.2.0")],
    ["window", () => fleet().lands(RIVAL, at("prod", "1.3.0")), at("prod", "1.4.0")],
    ["freeze", () => fleet("freeze: [{from: 2026-01-01, until: 2027-01-01}]"), at("prod", "1.3.0")],
    ["freeze", () => fleet("freeze: [{from: 2026-01-01, until: 2027-01-01}]"), gone("prod")],
    ["stage", () => fleet("after: {paths: [staging]}"), at("prod/us", "1.3.0")],
    ["unpin", () => fleet(), at("prod", "null", "api")],
  ])("passes %s, and is then spent", (rule, start, files) => {
    const story = allowed(start(), BOT, files);
    expect(story.push(BOT, files)).toEqual([`${rule} allow`]);
    expect(story.actions).toEqual([]);
  });

  test("does not pass a lock", () => {
    expect(lock(allowed(fleet(), BOT, down), "prod").push(BOT, down)).toEqual(["lock refuse"]);
  });
});

describe("a moved hold", () => {
  function moved(until, policy) {
    const story = fleet(policy).lands(PERSON, at("prod", "1.1.0"), "it crashes");
    const [hold] = prodOf(story).holds;
    story.actions.push({ kind: "hold", branch: "main", hold: holdKey(hold), until: until(story.now) });
    return story;
  }
  const up = at("prod", "1.2.0");

  test("lasts past the policy's time, and says when it ends", () => {
    const story = moved((now) => now + 72 * HOUR);
    const end = story.now + 72 * HOUR;
    expect(story.wait("71h").push(BOT, up)).toEqual(["hold refuse"]);
    expect(story.findings[0].retryAt).toBe(new Date(end).toISOString());
    const { ledger, policy, now, actions } = story;
    const { holds } = pinStatusOf(ledger, policy, prodOf(story).event, now, undefined, actionsOn("main", actions));
    expect(holds).toMatchObject([{ until: end }]);
    expect(story.wait("1h").push(BOT, up)).toEqual([]);
  });

  test("follows its pin to another file", () => {
    const story = moved(() => undefined).lands(PERSON, { ...gone("prod"), ...at("live", "1.1.0") });
    expect(story.wait("400d").push(BOT, at("live", "1.2.0"))).toEqual(["hold refuse"]);
  });

  test("is still ended by a person, and history says so with the action gone", () => {
    const story = moved((now) => now + 72 * HOUR).wait("48h");
    expect(story.push(PERSON, up)).toEqual(["hold warn"]);
    expect([...stateAfter(story.policy, prodOf(story).event).endedHolds.values()]).toMatchObject([{ by: "operator" }]);
  });

  test("that was ended does not end a later hold on the same value", () => {
    const story = moved((now) => now, "hold: forever");
    expect(story.push(BOT, up)).toEqual([]);
    expect(story.lands(PERSON, at("prod", "1.1.0"), "again").push(BOT, up)).toEqual(["hold refuse"]);
  });
});
