import { describe, expect, test } from "vitest";
import { behindAlerts, findLags, followedPins } from "../../../service/app/alerts/lags.ts";
import { finish } from "../../../service/core/work.ts";
import { lock } from "../../core/rules/incident.ts";
import { BOT, PERSON, Story } from "../../support/story.ts";

const object = (kind, spec) => `---\nkind: ${kind}\nmetadata: {name: web}\nspec: {${spec}}\n`;
const policy = (spec) => object("ImagePolicy", `imageRepositoryRef: {name: web}, ${spec}`);
const range = (text) => `policy: {semver: {range: "${text}"}}`;
const web = (tag, file = "a.yaml") => ({ [file]: `image: r.io/web:${tag} # {"$imagepolicy": "apps:web"}\n` });
const storyAt = (tag, flux = policy(range("*")), text = "") =>
  new Story(text).lands(BOT, { ...web(tag), "flux.yaml": flux });
const followed = (story) =>
  finish(followedPins("main", story.ledger, story.policy)).map((it) => ({ ...it, judge: story.judge() }));

/** Lists these tags now, and keeps what was first seen in the story. */
function look(story, tags) {
  const found = finish(findLags(followed(story), tags, story.firstSeen ?? new Map(), story.now));
  story.firstSeen = found.firstSeen;
  return found.lags;
}
const chosen = (story, tags) => look(story, tags.split(" "))[0]?.highest;

describe("the choice of tag", () => {
  const STAMP = "filterTags: {pattern: '^main-\\w+-(?P<ts>\\d+)$', extract: $ts}, policy: {numerical: {}}";
  test.each([
    [range("~0.1"), "0.1.58", "0.1.150 0.1.58 0.1.99 0.2.0 latest", "0.1.150"],
    [range("~0.1"), "0.1.150", "0.1.150 0.1.58 0.2.0", undefined],
    [range("*"), "1.0.0", "v1.0.0 1.1.0-rc.1 2.0", undefined],
    [range(">=1.0.0-0"), "1.0.0", "1.1.0-rc.2 1.1.0-rc.10", "1.1.0-rc.10"],
    [range("<1.0.0"), "1.0.0", "0.9.0 1.1.0", undefined],
    [range("${RANGE}"), "1.0.0", "1.1.0", undefined],
    [STAMP, "main-f-99", "main-a-100 main-b-98 dev-c-101", "main-a-100"],
    [STAMP, "placeholder", "main-a-100", undefined],
    ["policy: {numerical: {order: desc}}", "5", "3 4 9", "3"],
    ["policy: {alphabetical: {}}", "b", "a c sha256-0.sig", "c"],
    ["filterTags: {pattern: '('}, policy: {alphabetical: {}}", "b", "c", undefined],
    ["filterTags: {pattern: '.'}", "1.0.0", "1.1.0", undefined],
  ])("under %s, from %s, of %s is %s", (spec, pin, tags, expected) => {
    expect(chosen(storyAt(pin, policy(spec)), tags)).toBe(expected);
  });

  test("goes by the ImageRepository's image and exclusions", () => {
    const flux = policy(range("*")) + object("ImageRepository", "image: up.io/web, exclusionList: ['^1\\.2']");
    expect(look(storyAt("1.0.0", flux), ["1.1.0", "1.2.0"])).toMatchObject([
      { highest: "1.1.0", choice: { image: "up.io/web" } },
    ]);
  });

  test.each([
    ["semver:~1.0", "1.0.5"],
    ["glob:*", undefined],
  ])("under Flux v1's %s is %s", (filter, expected) => {
    const pod = `metadata: {annotations: {fluxcd.io/tag.a: '${filter}'}}\nspec: {containers: [{name: a, image: 'web:1.0.0'}]}`;
    expect(chosen(new Story().lands(BOT, { "a.yaml": pod }), "1.0.5 1.1.0")).toBe(expected);
  });

  test("pauses often in a long list, and remembers little of it", () => {
    const tags = Array.from({ length: 50_000 }, (_, n) => `1.0.${n}`);
    const work = findLags(followed(storyAt("1.0.0")), tags, new Map(), 0);
    let [pauses, step] = [0, work.next()];
    for (; !step.done; step = work.next()) pauses++;
    expect(pauses).toBeGreaterThan(tags.length);
    expect(step.value.lags).toMatchObject([{ highest: "1.0.49999" }]);
    expect(step.value.firstSeen.size).toBeLessThan(100);
  });
});

test("an ignored file, a deleted pin and a pin with no ImagePolicy are not followed", () => {
  expect(followed(storyAt("1.0.0"))).toHaveLength(1);
  expect(followed(storyAt("1.0.0", undefined, "ignore: [a.yaml]"))).toEqual([]);
  expect(followed(storyAt("1.0.0").lands(PERSON, { "a.yaml": null }))).toEqual([]);
  expect(followed(storyAt("1.0.0", "a: 1"))).toEqual([]);
});

describe("a pin that stays on purpose", () => {
  test.each([
    ["a lock", "", (story) => lock(story, "web", story.now + 3_600_000)],
    ["a freeze", "freeze: [{from: 2026-01-01, until: 2026-01-01 01:00}]", (story) => story],
    ["a soak", "after: {paths: [b.yaml], soak: 1h}", (story) => story.lands(BOT, web("1.1.0", "b.yaml"))],
  ])("is not behind during %s", (_, text, prepare) => {
    const story = prepare(storyAt("1.0.0", undefined, text));
    expect(chosen(story, "1.1.0")).toBeUndefined();
    expect(chosen(story.wait("1h"), "1.1.0")).toBe("1.1.0");
  });

  test("is not behind a held tag, but is behind a newer one, and behind the held one once the hold ends", () => {
    const story = storyAt("1.2.0", undefined, "hold: 1h").lands(PERSON, web("1.0.0"), "it crashes");
    expect(chosen(story, "1.0.0 1.1.0 1.2.0")).toBeUndefined();
    expect(chosen(story, "1.0.0 1.2.0 1.3.0")).toBe("1.3.0");
    expect(look(story.wait("2h"), ["1.2.0"])).toMatchObject([{ highest: "1.2.0", since: story.now }]);
  });

  test("is not behind a tag that is below its floor", () => {
    const story = storyAt("1.2.0").lands(BOT, web("1.0.0"));
    expect(chosen(story, "1.0.0 1.1.0")).toBeUndefined();
    expect(chosen(story, "1.0.0 1.1.0 1.2.0")).toBe("1.2.0");
  });
});

describe("the clock", () => {
  test("is not restarted by newer tags, however many", () => {
    const story = storyAt("1.0.0");
    const [start, tags] = [story.now, []];
    for (let n = 1; n <= 80; n++, story.wait("1m")) {
      tags.unshift(`1.${n}.0`);
      expect(look(story, tags)).toMatchObject([{ highest: tags[0], since: start }]);
    }
  });

  test("moves on to the next tag when the pin passes one, or that one goes", () => {
    const story = storyAt("1.0.0");
    const start = story.now;
    look(story, ["1.1.0", "1.2.0"]);
    look(story.wait("1m"), ["1.1.0", "1.2.0", "1.3.0"]);
    expect(look(story.wait("1m"), ["1.1.0", "1.3.0"])).toMatchObject([{ since: start }]);
    story.lands(BOT, web("1.1.0"));
    expect(look(story, ["1.1.0", "1.3.0"])).toMatchObject([{ since: start + 60_000 }]);
  });
});

test("fifty pins of one image are one alert", () => {
  const story = storyAt("1.0.0");
  for (let n = 1; n < 50; n++) story.lands(BOT, web("1.0.0", `${n}.yaml`));
  const [alert, ...others] = behindAlerts(look(story, ["1.1.0"]));
  expect(others).toEqual([]);
  expect(alert.details.changes).toHaveLength(50);
  expect(alert.text).toMatch(
    /^r\.io\/web is behind on main: .* since 2026-01-01.* 1\.0\.0 -> 1\.1\.0 \(a\.yaml:1\).* more\. Check that the ImagePolicy apps:web/,
  );
});
