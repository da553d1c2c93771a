import { describe, expect, test } from "vitest";
import { BOT, PERSON, RIVAL, Story } from "../../support/story.ts";
import { at, fleet, gone, HOUR } from "./incident.ts";

const after = (soak = "1h", more = "") =>
  `overrides: [{paths: [prod], after: {paths: [staging], soak: ${soak}}${more}}]`;
const REFUSED = ["stage refuse"];
const [A, B] = ["a", "b"].map((it) => `@sha256:${it.repeat(64)}`);

describe("going up", () => {
  test.each([BOT, PERSON])("$name waits for the soak, and is told how long", (writer) => {
    const story = fleet(after()).lands(BOT, at("staging", "1.3.0"));
    const end = new Date(story.now + HOUR).toISOString();
    expect(story.wait("59m").push(writer, at("prod", "1.3.0"))).toEqual(REFUSED);
    expect(story.findings).toMatchObject([
      { retryAt: end, remedy: expect.stringContaining("A retry will pass in 1m") },
    ]);
    expect(story.wait("1m").push(writer, at("prod", "1.3.0"))).toEqual([]);
  });

  test("the time of a retry is past a freeze that starts during the soak", () => {
    const story = fleet(`${after()}\nfreeze: [{from: 2026-01-03 00:30, until: 2026-01-05}]`).lands(
      BOT,
      at("staging", "1.3.0"),
    );
    expect(story.push(BOT, at("prod", "1.3.0"))).toEqual(REFUSED);
    expect(story.findings[0].retryAt).toBe("2026-01-05T00:00:00.000Z");
  });

  test("a value that staging never had is refused, also in the commit that gives it to staging", () => {
    const story = fleet(after(0));
    expect(story.push(BOT, { ...at("staging", "1.3.0"), ...at("prod", "1.3.0") })).toEqual(REFUSED);
    expect(story.findings).toMatchObject([
      {
        message: "This pin comes after staging, which has never had 1.3.0. It has 1.2.0.",
        retryAt: undefined,
        remedy: expect.stringMatching(/^A retry will pass once staging has it\./),
      },
    ]);
  });

  test.each([
    ["2h", []],
    ["10m", REFUSED],
  ])("staging has moved on after %s", (time, expected) => {
    const story = fleet(after()).lands(BOT, at("staging", "1.3.0")).wait(time).lands(BOT, at("staging", "1.4.0"));
    expect(story.wait("1d").push(BOT, at("prod", "1.3.0"))).toEqual(expected);
  });

  test.each([
    ["versions", ["1.3.0", "1.4.0", "1.2.0"]],
    ["hashes", ["9f2c1ab", "4e7d0c3", "1.2.0"]],
  ])(
    "a rollback in staging takes back all the %s that it went below, until they soak again",
    (_, [first, second, old]) => {
      const story = fleet(after())
        .lands(BOT, at("staging", first))
        .wait("2h")
        .lands(BOT, at("staging", second))
        .wait("2h");
      story.lands(PERSON, at("staging", old), "it crashes").wait("3d");
      for (const tag of [first, second]) expect(story.push(BOT, at("prod", tag))).toEqual(REFUSED);
      expect(story.findings[0].message).toMatch(/^staging\/web.yaml was rolled back from .* \(it crashes\)\.$/);
      expect(story.lands(PERSON, at("staging", second)).wait("1h").push(BOT, at("prod", second))).toEqual([]);
    },
  );

  test("any one pin of the stage will do, and its soak goes on when it moves", () => {
    const story = fleet(after()).lands(BOT, at("staging/eu", "1.3.0")).wait("40m");
    story.lands(PERSON, { ...gone("staging/eu"), ...at("staging/europe", "1.3.0") }).wait("20m");
    expect(story.push(BOT, at("prod", "1.3.0"))).toEqual([]);
  });

  test.each([
    [`1.3.0${A}`, `1.3.0${A}`, []],
    [`1.3.0${A}`, `1.3.0${B}`, REFUSED],
    [`1.3.0${A}`, "1.3.0", []],
    ["1.3.0", `1.3.0${A}`, []],
  ])("staging has %s, and production asks for %s", (had, asked, expected) => {
    expect(fleet(after(0)).lands(BOT, at("staging", had)).push(BOT, at("prod", asked))).toEqual(expected);
  });

  test("a new pin is judged too, unless staging lacks its image", () => {
    const story = fleet(after());
    expect(story.push(PERSON, at("prod/us", "1.3.0"))).toEqual(REFUSED);
    expect(story.push(PERSON, at("prod/us", "1.2.0"))).toEqual([]);
    expect(story.push(PERSON, at("prod", "1.0.0", "api"))).toEqual([]);
    expect(story.push(BOT, at("prod", "1.1.0", "api"))).toEqual([]);
  });

  test("a pin that moves within production is free, and one that moves in is not", () => {
    const story = fleet(after()).lands(PERSON, { ...at("prod", "1.5.0"), ...at("dev", "1.6.0") });
    expect(story.push(PERSON, { ...gone("prod"), ...at("prod/eu", "1.5.0") })).toEqual([]);
    expect(story.push(PERSON, { ...gone("dev"), ...at("prod/us", "1.6.0") })).toEqual(REFUSED);
  });

  test("each stage may have a registry of its own, but another owner's image is another image", () => {
    const image = (folder, name) => ({ [`${folder}/app.yaml`]: `image: ${name}\n` });
    const story = new Story(after(0)).lands(PERSON, image("staging", "test.example/acme/web:1"));
    expect(story.push(PERSON, image("prod", "live.example/acme/web:2"))).toEqual(REFUSED);
    expect(story.push(PERSON, image("prod", "live.example/other/web:2"))).toEqual([]);
  });

  test("pins that name no image go by their place", () => {
    const values = (path, tag) => ({ [`${path}/values.yaml`]: `image:\n  tag: ${tag}\n` });
    const story = new Story(after(0)).lands(PERSON, {
      ...values("staging/web", "1.0.0"),
      ...values("staging/api", "2.0.0"),
    });
    expect(story.push(PERSON, values("prod/web", "2.0.0"))).toEqual(REFUSED);
    expect(story.push(PERSON, { ...values("prod/web", "1.0.0"), ...values("prod/jobs", "3.0.0") })).toEqual([]);
  });

  test("a declared change is free, and warn mode only warns", () => {
    expect(fleet(after()).push(PERSON, at("prod", "1.3.0"), "a hotfix")).toEqual(["stage allow"]);
    expect(fleet(after("1h", ", mode: warn")).push(BOT, at("prod", "1.3.0"))).toEqual(["stage warn"]);
  });

  test("a setting that also covers the earlier stage leaves that stage free, and off takes it away", () => {
    const story = fleet("after: {paths: [staging]}\noverrides: [{paths: [prod/tools], after: off}]");
    expect(story.push(BOT, at("staging", "1.3.0"))).toEqual([]);
    expect(story.push(BOT, at("prod", "1.4.0"))).toEqual(REFUSED);
    expect(story.push(BOT, at("prod/tools", "1.4.0"))).toEqual([]);
  });
});

describe("following a rollback down", () => {
  const oncall = { ...PERSON, pusher: "oncall" };
  const rolledBack = (policy = after(), by = oncall) =>
    fleet(policy).lands(by, at("staging", "1.1.0"), "it crashes").wait("1m");

  test("passes with a warning, lowers the floor, and sets a hold", () => {
    const story = rolledBack();
    expect(story.push(BOT, at("prod", "1.1.0"))).toEqual(["downgrade warn"]);
    expect(story.findings[0].message).toContain("This follows the rollback of staging/web.yaml 1m ago");
    expect(story.push(BOT, at("prod", "1.2.0"))).toEqual(["hold refuse", ...REFUSED]);
    expect(story.lands(BOT, at("staging", "1.1.1")).wait("1h").push(BOT, at("prod", "1.1.1"))).toEqual([]);
  });

  test("a replay, which has only git, says the same", () => {
    const story = rolledBack().lands(BOT, at("prod", "1.1.0"));
    expect(story.judge().judgeEntry(story.ledger.last)).toMatchObject([{ rule: "downgrade", level: "warn" }]);
  });

  test("passes flap, window and the soak, with values that have no order", () => {
    const both = (tag) => ({ ...at("staging", tag), ...at("prod", tag) });
    const story = new Story(after()).lands(BOT, both("9f2c1ab")).wait("1m").lands(RIVAL, both("4e7d0c3")).wait("1s");
    expect(story.push(BOT, at("prod", "9f2c1ab"))).toEqual(["stage refuse", "flap refuse", "window refuse"]);
    expect(story.lands(PERSON, at("staging", "9f2c1ab"), "it crashes").push(BOT, at("prod", "9f2c1ab"))).toEqual([]);
  });

  test("goes on from stage to stage", () => {
    const policy = "overrides: [{paths: [prod], after: {paths: [staging]}}, {paths: [edge], after: {paths: [prod]}}]";
    const story = fleet(policy).lands(PERSON, at("edge", "1.2.0")).lands(oncall, at("staging", "1.1.0"), "it crashes");
    expect(story.push(BOT, at("edge", "1.1.0"))).toEqual(["downgrade refuse"]);
    expect(story.push(BOT, at("prod", "1.1.0"))).toEqual(["downgrade warn"]);
    expect(story.push(BOT, at("edge", "1.1.0"))).toEqual(["downgrade warn"]);
  });

  test.each([
    ["to another value", () => rolledBack(), "1.0.0"],
    ["after the hold's time", () => rolledBack().wait("24h")],
    ["from a value above what staging had", () => rolledBack().lands(PERSON, at("prod", "1.2.1"), "a hotfix")],
    ["once staging has the value back", () => rolledBack().lands(PERSON, at("staging", "1.2.0"))],
    ["if its pusher may not roll production back", () => rolledBack(after("1h", ", rollbackBy: [sre]"))],
    ["after a stale writer took staging down", () => fleet(after()).lands(BOT, at("staging", "1.1.0"))],
    [
      "after automation's subject alone",
      () => fleet(after()).lands(BOT, at("staging", "1.1.0"), { subject: "Revert web" }),
    ],
  ])("is refused %s", (_, story, tag = "1.1.0") => {
    expect(story().push(BOT, at("prod", tag))).toContain("downgrade refuse");
  });

  test("is not open to a person, who can declare", () => {
    expect(rolledBack().push(PERSON, at("prod", "1.1.0"))).toEqual(["downgrade refuse"]);
  });
});
