import { describe, expect, test } from "vitest";
import { conditionsAt } from "../../../service/core/actions/in-force.ts";
import { BOT, PERSON, Story } from "../../support/story.ts";
import { at, fleet, gone, HOUR, lock } from "./incident.ts";

const chart = (version) => ({
  "prod/Chart.yaml": `dependencies:\n  - {name: db, version: ${version}, repository: "https://c.test"}\n`,
});
const ALWAYS = "freeze: [{from: 2026-01-01, until: 2026-02-01, paths: [prod]}]";

describe.each([
  ["lock", (policy = "") => lock(fleet(policy), "prod")],
  ["freeze", (policy = "") => fleet(`${ALWAYS}\n${policy}`)],
])("%s", (rule, closed) => {
  const refused = [`${rule} refuse`];

  test.each([
    ["an upgrade by automation", BOT, at("prod", "1.3.0")],
    ["an upgrade by a person", PERSON, at("prod", "1.3.0")],
    ["a declared upgrade", PERSON, at("prod", "1.3.0"), "a hotfix"],
    ["a declared change to a new value with no order", PERSON, at("prod", "9f2c1ab"), "a hotfix"],
    ["a new digest", PERSON, at("prod", `1.2.0@sha256:${"a".repeat(64)}`)],
    ["another registry", PERSON, { "prod/web.yaml": "image: other.test/acme/web:1.2.0\n" }],
    ["a new pin", PERSON, at("prod", "1.0.0", "api")],
    ["a removal", PERSON, gone("prod")],
    ["a declared removal", PERSON, gone("prod"), "it crashes"],
    ["a move out with an upgrade", PERSON, { ...gone("prod"), ...at("live", "1.3.0") }],
    ["a move in", PERSON, { ...gone("staging"), "prod/canary/web.yaml": "image: acme/web:1.2.0\n" }],
  ])("refuses %s", (_, writer, files, declared) => {
    expect(closed().push(writer, files, declared)).toEqual(refused);
  });

  test("passes other pins, and a move that changes no value", () => {
    const story = closed();
    expect(story.push(BOT, at("staging", "1.3.0"))).toEqual([]);
    expect(story.push(PERSON, { ...gone("prod"), ...at("prod/eu", "1.2.0") })).toEqual([]);
  });

  test("passes a declared rollback, but not its undoing", () => {
    const story = closed();
    expect(story.push(PERSON, at("prod", "1.1.0"), "it crashes")).toEqual([`${rule} allow`, "downgrade allow"]);
    expect(story.push(PERSON, at("prod", "1.2.0"), "it was fine")).toContain(`${rule} refuse`);
  });

  test("does not pass automation's subject, or a pusher outside rollbackBy", () => {
    expect(closed().push(BOT, at("prod", "1.1.0"), { subject: "Revert web" })).toEqual(refused);
    expect(closed("rollbackBy: [oncall]").push(PERSON, at("prod", "1.1.0"), "it crashes")).toContain(`${rule} refuse`);
  });

  test("passes a declared return to an earlier registry", () => {
    const story = closed().lands(PERSON, { "prod/web.yaml": "image: mirror.test/acme/web:1.2.0\n" });
    expect(story.push(PERSON, { "prod/web.yaml": "image: new.test/acme/web:1.2.0\n" }, "it is down")).toEqual(refused);
    expect(story.push(PERSON, at("prod", "1.2.0"), "it is down")).toEqual([`${rule} allow`]);
  });

  test("passes a move back to a place that had another tag", () => {
    const story = closed()
      .lands(PERSON, { ...gone("prod"), ...at("prod/eu", "1.2.0") })
      .lands(BOT, at("prod/eu", "1.3.0"));
    expect(story.push(PERSON, { ...gone("prod/eu"), ...at("prod", "1.3.0") })).toEqual([]);
  });

  test("follows a pin that moves away", () => {
    const story = closed();
    expect(story.push(PERSON, { ...gone("prod"), ...at("live", "1.2.0") })).toEqual([]);
    expect(story.wait("1h").push(BOT, at("live", "1.3.0"))).toEqual(refused);
    expect(story.push(PERSON, gone("live"))).toEqual(refused);
  });

  test("takes a move into an ignored file as a removal", () => {
    expect(closed("ignore: [attic]").push(PERSON, { ...gone("prod"), ...at("attic", "1.2.0") })).toEqual(refused);
  });

  test("lets a removal be undone by a declared change only", () => {
    const story = closed().lands(PERSON, gone("prod"));
    expect(story.push(PERSON, at("prod", "1.2.0"))).toEqual(refused);
    expect(story.push(PERSON, at("prod", "1.2.0"), "removed by mistake")).toEqual([`${rule} allow`]);
  });

  test.each(["mode: warn", "kinds: {chart: warn}", "kinds: {chart: off}"])("under %s", (policy) => {
    const story = closed(policy).lands(PERSON, chart("1.0.0"));
    const soft = policy.includes("off") ? [] : ["freeze warn"];
    expect(story.push(PERSON, chart("1.1.0"))).toEqual(rule === "lock" ? refused : soft);
    expect(story.push(PERSON, { "prod/Chart.yaml": null })).toEqual(rule === "lock" ? refused : soft);
  });
});

test("a retry is promised for after the unlock only if no other rule refuses it", () => {
  const story = lock(fleet(), "prod");
  story.push(BOT, at("prod", "1.3.0"));
  expect(story.findings[0].remedy).toMatch(/^A retry will pass once an operator unlocks it\./);
  story.push(BOT, at("prod", "1.1.0"));
  expect(story.findings[0].remedy).toMatch(/^This rule passes once an operator unlocks it\./);
});

test("a push that had landed before the lock is not judged by it", () => {
  const story = lock(fleet(), "prod");
  story.now -= 60_000;
  expect(story.push(BOT, at("prod", "1.3.0"))).toEqual([]);
});

test("a pin that left before the lock is free", () => {
  const story = fleet().lands(PERSON, { ...gone("prod"), ...at("live", "1.2.0") });
  expect(lock(story.wait("1m"), "prod").push(BOT, at("live", "1.3.0"))).toEqual([]);
});

test("a lock on an image covers it in every file, and no other image", () => {
  const story = lock(fleet(), "acme/web");
  expect(story.push(BOT, { ...at("staging", "1.3.0"), ...at("dev", "1.3.0"), ...at("prod", "1.0.0", "api") })).toEqual([
    "lock refuse",
    "lock refuse",
  ]);
});

test("of several locks, the last to end gives the time of a retry", () => {
  const story = fleet();
  const start = story.now;
  lock(lock(story, "prod", start + HOUR), "acme/web", start + 2 * HOUR).push(BOT, at("prod", "1.3.0"));
  expect(story.findings).toMatchObject([{ retryAt: new Date(start + 2 * HOUR).toISOString() }]);
  expect(story.findings[0].message).toBe(
    "This pin is locked: oncall locked acme/web at 2026-01-03 00:00 UTC (incident).",
  );
  expect(story.wait("2h").push(BOT, at("prod", "1.3.0"))).toEqual([]);
});

describe("a freeze's calendar", () => {
  /** When a push at this time can be retried: "passes", a time, or "never". */
  function retryOf(freezes, time) {
    const story = new Story(`freeze: [${freezes}]`).lands(PERSON, at("prod", "1.0.0"));
    story.now = Date.parse(time);
    if (story.push(PERSON, at("prod", "1.1.0")).length === 0) return "passes";
    return story.findings[0].retryAt?.replace(":00.000", "") ?? "never";
  }
  const WEEKEND = '{cron: "0 16 * * FRI", for: 64h, timezone: Europe/Berlin}';
  const NIGHT = '{cron: "30 2 * * *", for: 2h, timezone: Europe/Berlin}';
  const HOLIDAYS = "{from: 2026-12-20, until: 2027-01-04}";

  test.each([
    ["just before a winter weekend", WEEKEND, "2026-03-20T14:59:59Z", "passes"],
    ["at its start", WEEKEND, "2026-03-20T15:00Z", "2026-03-23T07:00Z"],
    ["at its end", WEEKEND, "2026-03-23T07:00Z", "passes"],
    ["after the clocks went forward in it", WEEKEND, "2026-03-29T12:00Z", "2026-03-30T07:00Z"],
    ["at the start of a summer weekend", WEEKEND, "2026-04-03T14:00Z", "2026-04-06T06:00Z"],
    ["in the hour that comes twice", WEEKEND, "2026-10-25T01:30Z", "2026-10-26T06:00Z"],
    ["at the summer's hour, in winter again", WEEKEND, "2026-10-30T14:30Z", "passes"],
    ["when its start is skipped", NIGHT, "2026-03-29T02:00Z", "2026-03-29T03:00Z"],
    ["when its start comes twice", NIGHT, "2026-10-25T01:45Z", "2026-10-25T02:30Z"],
    ["on the first day", HOLIDAYS, "2026-12-20T00:00Z", "2027-01-04T00:00Z"],
    ["on the day that until names", HOLIDAYS, "2027-01-04T00:00Z", "passes"],
    [
      "by a zone's days",
      "{from: 2026-03-28, until: 2026-03-30 08:00, timezone: Europe/Berlin}",
      "2026-03-27T23:00Z",
      "2026-03-30T06:00Z",
    ],
    [
      "by an offset",
      '{from: "2026-03-28T00:00:00+09:00", until: "2026-03-29T00:00Z"}',
      "2026-03-27T15:00Z",
      "2026-03-29T00:00Z",
    ],
    ["where starts overlap", '{cron: "0 8-12 * * *", for: 90m}', "2026-03-02T08:10Z", "2026-03-02T13:30Z"],
    ["where starts touch", '{cron: "0 8-12 * * *", for: 1h}', "2026-03-02T08:10Z", "2026-03-02T13:00Z"],
    ["where one freeze runs into another", `${WEEKEND}, ${HOLIDAYS}`, "2026-12-19T00:00Z", "2027-01-04T07:00Z"],
    [
      "where a weekend is written by the hour",
      '{cron: "0 * * * FRI,SAT,SUN", for: 1h}',
      "2026-01-02T00:10Z",
      "2026-01-05T00:00Z",
    ],
    ["where it never ends", '{cron: "0 * * * *", for: 2h}', "2026-03-02T08:10Z", "never"],
    ["for another image", "{from: 2026-12-20, until: 2027-01-04, images: [acme/api]}", "2026-12-24T00:00Z", "passes"],
  ])("%s", (_, freezes, time, expected) => {
    expect(retryOf(freezes, time)).toBe(expected);
  });

  test("ends, even if its end was not in sight when it began", () => {
    const story = new Story('freeze: [{cron: "* * * * THU", for: 1m}]').lands(PERSON, at("prod", "1.0.0"));
    expect(story.push(PERSON, at("prod", "1.1.0"))).toEqual(["freeze refuse"]);
    expect(story.findings[0].retryAt).toBeUndefined();
    expect(story.wait("1d").push(PERSON, at("prod", "1.1.0"))).toEqual([]);
  });

  test("gives the same answers whichever time is asked first", () => {
    const story = new Story(`freeze: [${NIGHT}]`);
    const hours = Array.from({ length: 96 }, (_, index) => Date.parse("2026-10-24T00:00Z") + index * 0.5 * HOUR);
    const isOn = ({ policy }, time) => conditionsAt(policy, [], time).fingerprint.length > 0;
    const fresh = hours.map((time) => isOn(new Story(`freeze: [${NIGHT}]`), time));
    expect(fresh.filter(Boolean)).toHaveLength(8);
    expect(hours.map((time) => isOn(story, time))).toEqual(fresh);
    expect(hours.toReversed().map((time) => isOn(story, time))).toEqual(fresh.toReversed());
  });

  test("says when conditions next change, by a freeze's start or a lock's end", () => {
    const story = new Story(`freeze: [${HOLIDAYS}]`);
    expect(conditionsAt(story.policy, [], story.now).changesAt).toBe(Date.parse("2026-12-20"));
    const end = story.now + HOUR;
    expect(conditionsAt(story.policy, lock(story, "prod", end).actions, story.now).changesAt).toBe(end);
  });
});
