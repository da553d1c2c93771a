import { expect, test } from "vitest";
import { notableIn } from "../../../service/app/alerts/deeds.ts";
import { landedAlerts } from "../../../service/app/alerts/landed.ts";
import { pushPatternsIn } from "../../../service/app/alerts/push-patterns.ts";
import { stuckWriters } from "../../../service/app/alerts/stuck.ts";
import { BOT, PERSON, Story } from "../../support/story.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const MONDAY = Date.UTC(2026, 0, 5);
const range = (count, step = 1, start = 0) => Array.from({ length: count }, (_, index) => start + index * step);
const web = (tag) => ({ "web.yaml": `image: acme/web:${tag}\n` });

/** For how many hours a writer that pushed at these hours may be silent. */
function allowedSilence(hours, writer = BOT) {
  const story = new Story();
  story.now = MONDAY;
  story.lands(PERSON, web("1.0.0"));
  for (const [index, hour] of hours.entries()) {
    story.now = MONDAY + hour * HOUR;
    story.lands(writer, web(`1.1.${index}`));
  }
  const silence = pushPatternsIn(story.ledger, story.policy, 6 * HOUR, story.now)[0]?.regularity?.silence;
  return silence && silence / HOUR;
}

const officeHours = (weeks) =>
  range(weeks, 168).flatMap((week) => range(5, 24, week).flatMap((day) => range(9, 1, day + 9)));

test("an hourly writer is quiet after --quiet-after, and a daily one after four days", () => {
  expect(allowedSilence(range(48))).toBe(6);
  expect(allowedSilence(range(14, 24))).toBe(96);
});

test.each([1, 2, 5])("after %i weeks of office hours, a long weekend is not quiet but a week is", (weeks) => {
  expect(allowedSilence(officeHours(weeks))).toBeGreaterThanOrEqual(88);
  expect(allowedSilence(officeHours(weeks))).toBeLessThan(168);
});

test.each([
  ["a burst", range(50, 0.01)],
  ["two bursts a day apart", [...range(20, 0.01), ...range(20, 0.01, 24)]],
  ["one working day", range(9, 1, 9)],
  ["a few pushes", range(4, 24)],
])("%s is no pattern", (_, hours) => expect(allowedSilence(hours)).toBeUndefined());

test("a person has no pattern", () => expect(allowedSilence(range(48), PERSON)).toBeUndefined());

test.each([
  ["hashes with holds off", "9be01d2", "4f1c9aa", ["rollback"]],
  ["an upgrade", "1.1.0", "1.2.0", []],
])("a declared change: %s", (_, from, to, events) => {
  const story = new Story("hold: off").lands(BOT, web(from)).wait("1d").lands(PERSON, web(to), "it crashes");
  const alerts = landedAlerts(story.judge(), notableIn({ branch: "main", ...story }, story.ledger.last), story.now);
  expect(alerts.map(({ event }) => event)).toEqual(events);
});

test("one missed deadline does not free a stuck writer", () => {
  const finding = { level: "refuse", rule: "downgrade", file: "web.yaml", line: 1, image: "web", from: "2", to: "1" };
  const row = (id, time, last_time, count, details) => ({
    ...{ id, time, last_time, count, writer_id: "west", writer: "flux-west", branch: "main", automation: 1 },
    details: JSON.stringify({ findings: [], changes: [], ...details }),
  });
  const refusals = [
    row("late", 30 * MINUTE, 30 * MINUTE, 1, { message: "The deadline had passed." }),
    row("refused", 0, 15 * MINUTE, 11, { findings: [finding] }),
  ];
  expect(stuckWriters(refusals, new Map(), 10 * MINUTE, 31 * MINUTE)).toMatchObject([
    { details: { decision: "refused" } },
  ]);
});
