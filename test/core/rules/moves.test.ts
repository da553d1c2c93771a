import { expect, test } from "vitest";
import { historyOf } from "../../../service/core/ledger/ledger.ts";
import { pinStatuses } from "../../../service/core/pin-state/status.ts";
import { BOT, PERSON, RIVAL, Story } from "../../support/story.ts";

const at = (name, tag) => ({ [`${name}.yaml`]: tag ? `image: acme/web:${tag}\n` : null });
const move = (from, to, tag) => ({ ...at(from), ...at(to, tag) });
const floorsOf = ({ ledger, policy, now }) =>
  pinStatuses(ledger, policy, now).map(({ event, floor }) => `${event.pin.file} ${floor?.pin.tag}`);

/** web.yaml had these tags and has been deleted, and new.yaml has `waiting`. */
function emptied(tags, waiting) {
  const story = new Story();
  for (const tag of tags) story.lands(BOT, at("web", tag)).wait("1m");
  return story.lands(PERSON, at("new", waiting)).lands(PERSON, at("web")).wait("1m");
}

test("a refusal names who set the floor, not who moved the file away and back", () => {
  const web = (file, tag) => ({ [file]: tag && `image: acme/web:${tag}\n` });
  const story = new Story().lands(BOT, web("a.yaml", "1.2.0"));
  story.lands(PERSON, { ...web("a.yaml", null), ...web("b.yaml", "1.2.0") });
  story.lands(PERSON, { ...web("b.yaml", null), ...web("a.yaml", "1.2.0") }).push(PERSON, web("a.yaml", "1.1.0"));
  expect(story.findings[0].message).toContain(`by ${BOT.name}`);
});

test("a pin that moves in is judged as a change from the place's last value", () => {
  const story = emptied(["1.2.0"], "1.1.0");
  expect(story.push(PERSON, move("new", "web", "1.1.0"))).toEqual(["downgrade refuse"]);
  expect(story.findings).toMatchObject([
    { file: "web.yaml", from: "1.2.0", to: "1.1.0", message: expect.stringContaining("place that last had 1.2.0") },
  ]);
  expect(story.push(PERSON, move("new", "web", "1.1.0"), { subject: "Roll web back" })).toEqual(["downgrade allow"]);
  expect(story.wait("1h").push(BOT, at("web", "1.2.0"))).toEqual(["hold refuse"]);
  expect(story.push(BOT, at("web", "1.1.1"))).toEqual([]);
});

test.each([
  ["above the place's", "1.3.0"],
  ["equal to the place's", "1.2.0"],
  ["equal to the place's, with a digest", `1.2.0@sha256:${"a".repeat(64)}`],
])("a pin that moves in keeps its own floor, going down to a tag %s", (_, tag) => {
  const story = emptied(["1.2.0"], "1.4.0");
  expect(story.push(PERSON, move("new", "web", tag))).toEqual(["downgrade refuse"]);
  expect(story.push(PERSON, move("new", "web", tag), { subject: "Downgrade web" })).toEqual(["downgrade allow"]);
});

test("a pin that moves in with the place's last value passes, and takes the place's floor", () => {
  const story = emptied(["1.4.0", "1.2.0"], "1.2.0");
  expect(story.push(PERSON, move("new", "web", "1.2.0"))).toEqual([]);
  expect(floorsOf(story)).toEqual(["web.yaml 1.4.0"]);
});

test("a place keeps its floor when its pin moves away, and each then goes its own way", () => {
  const story = new Story().lands(BOT, at("web", "1.2.0")).lands(PERSON, move("web", "old", "1.2.0"));
  story.lands(BOT, at("old", "2.0.0")).wait("1h");
  expect(story.push(PERSON, at("web", "1.1.0"))).toEqual(["downgrade refuse"]);
  expect(story.push(PERSON, at("web", "1.2.0"))).toEqual([]);
  expect(floorsOf(story)).toEqual(["old.yaml 2.0.0", "web.yaml 1.2.0"]);
});

test("two files cannot be swapped by way of a third name", () => {
  const story = new Story().lands(PERSON, { ...at("prod", "1.2.0"), ...at("test", "1.1.0") });
  expect(story.push(PERSON, move("prod", "swap", "1.2.0"))).toEqual([]);
  expect(story.push(PERSON, move("test", "prod", "1.1.0"))).toEqual(["downgrade refuse"]);
});

test("moving there and back passes, and keeps the pin's whole history", () => {
  const story = new Story().lands(BOT, at("web", "1.0.0"));
  for (const tag of ["1.1.0", "1.2.0"]) {
    expect(story.wait("1h").push(PERSON, move("web", "away", tag))).toEqual([]);
    expect(story.wait("1h").push(PERSON, move("away", "web", tag))).toEqual([]);
  }
  const [latest, ...others] = story.ledger.latestEvents();
  expect(others).toEqual([]);
  expect(historyOf(latest).map(({ pin }) => pin.tag)).toEqual(["1.2.0", "1.2.0", "1.1.0", "1.1.0", "1.0.0"]);
});

test.each([
  ["a new pin", () => at("web", "4e7d0c3")],
  ["a pin that moves in", (story) => story.lands(PERSON, at("new", "4e7d0c3")) && move("new", "web", "4e7d0c3")],
])("a place's hold stops %s", (_, arrival) => {
  const story = new Story().lands(BOT, at("web", "4e7d0c3")).lands(PERSON, at("web", "9f2c1ab"), "it crashes");
  story.lands(PERSON, move("web", "old", "9f2c1ab")).wait("1h");
  expect(story.push(BOT, arrival(story))).toContain("hold refuse");
});

test("a pin that moves in brings its hold along", () => {
  const story = emptied(["1.0.0"], "1.2.0").lands(PERSON, at("new", "1.1.0"), "it crashes");
  expect(story.push(PERSON, move("new", "web", "1.1.0"))).toEqual([]);
  expect(story.push(BOT, at("web", "1.2.0"))).toEqual(["hold refuse"]);
});

test("a move gets automation round neither flap, window nor unpin", () => {
  expect(emptied(["9f2c1ab", "4e7d0c3"], "9f2c1ab").push(BOT, move("new", "web", "9f2c1ab"))).toEqual(["flap refuse"]);
  expect(emptied(["1.0.0"], "latest").push(BOT, move("new", "web", "latest"))).toEqual(["unpin refuse"]);
  const raced = emptied(["1.0.0", "1.1.0"], "1.2.0");
  raced.now -= 100_000;
  expect(raced.push(RIVAL, move("new", "web", "1.2.0"))).toEqual(["window refuse"]);
});

test("waiting out allowAfter also works at a place whose pin has moved away", () => {
  const story = new Story("allowAfter: 30m").lands(BOT, at("web", "1.2.0")).lands(PERSON, move("web", "old", "1.2.0"));
  expect(story.push(BOT, at("web", "1.1.0"))).toEqual(["downgrade refuse"]);
  expect(story.wait("31m").push(BOT, at("web", "1.1.0"))).toEqual(["downgrade warn"]);
});

test("pins that only their order tells apart may be reordered, added and deleted", () => {
  const list = (...tags) => ({ "web.yaml": `jobs:\n${tags.map((tag) => `- image: acme/web:${tag}\n`).join("")}` });
  const story = new Story().lands(PERSON, list("2.0.0", "1.0.0"));
  for (const tags of [["1.0.0", "2.0.0"], ["0.5.0", "1.0.0", "2.0.0"], ["2.0.0", "0.5.0"], ["0.5.0"]]) {
    expect(story.push(PERSON, list(...tags))).toEqual([]);
  }
});

test("a floor is passed on through thousands of pins that each replace the last", () => {
  const story = new Story().lands(BOT, at("web", "2.0.0"));
  const [added, deleted] = [story.step(BOT, at("new", "9f2c1ab")), story.step(BOT, at("web"))];
  story.files = at("new", "9f2c1ab");
  const [{ before, after }] = story.step(BOT, move("new", "web", "9f2c1ab")).changes;
  story.ledger.append(deleted);
  for (let index = 0; index < 8000; index++) {
    const [from, to] = [before, after].map((pin) => ({ ...pin, file: pin === before ? `${index}.yaml` : pin.file }));
    for (const change of [{ after: from }, { before: from, after: to }, { before: to }]) {
      story.ledger.append({ ...added, changes: [change] });
    }
  }
  story.files = {};
  expect(story.push(PERSON, at("web", "1.0.0"))).toEqual(["downgrade refuse"]);
});
