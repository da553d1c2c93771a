import { expect, test } from "vitest";
import { retold } from "../../../service/core/decisions/retold.ts";
import { wouldRefuse } from "../../../service/core/decisions/warnings.ts";
import { BOT, PERSON, RIVAL, Story } from "../../support/story.ts";

const web = (tag, owner = "acme") => ({ "web.yaml": `image: ${owner}/web:${tag}\n` });
const started = (policy, tag = "1.2.0") => new Story(policy).lands(BOT, web(tag)).wait("1d");
const rolledBack = (policy) => started(policy).lands(PERSON, web("1.1.0"), "it crashes").wait("90m");
const changed = (policy) => started(policy, "4f1c9aa").lands(BOT, web("9be01d2")).wait("1s");

function breaking(policy) {
  const story = started(policy);
  const unreadable = [{ file: "web.yaml", problem: "it does not parse" }];
  story.step = (...args) => ({ ...Story.prototype.step.apply(story, args), unreadable });
  return story;
}

test.each([
  ["a downgrade", started, RIVAL, web("1.1.0")],
  ["a person's undeclared downgrade", started, PERSON, web("1.1.0")],
  ["a person's change of owner", started, PERSON, web("1.1.0", "other")],
  ["a lapsed floor", (it) => started(it).lands(BOT, web("1.0.0")).wait("8d"), BOT, web("1.1.0")],
  ["a held value", rolledBack, BOT, web("1.2.0")],
  ["the end of a hold", rolledBack, PERSON, web("1.2.0")],
  ["a flap within the window", changed, RIVAL, web("4f1c9aa")],
  ["a person's return to a hash", changed, PERSON, web("4f1c9aa")],
  ["automation breaking a file", breaking, BOT, {}],
  ["a person breaking a file", breaking, PERSON, {}],
])("in warn mode, %s is told from what enforce refuses", (_, storyUnder, writer, files) => {
  const [warned, enforced] = ["mode: warn", ""].map((policy) => storyUnder(policy));
  for (const story of [warned, enforced]) expect(story.push(writer, files)).not.toEqual([]);
  expect(warned.findings.map(wouldRefuse)).toEqual(enforced.findings.map(({ level }) => level === "refuse"));
  expect(enforced.findings.filter(wouldRefuse)).toEqual([]);
});

test("what a pusher was told is retold with no time that counts from now", () => {
  const story = rolledBack("");
  story.push(BOT, web("1.2.0"));
  const [{ message, remedy }] = story.findings;
  expect(retold(message)).toBe("1.2.0 was rolled back 1h 30m earlier by operator in 0000001 (it crashes).");
  expect(retold(remedy)).toMatch(/^A retry passes from 2026-01-03T00:00:00Z\. /);
  expect(retold("Now holding 1.2.0 for 1d.")).toBe("This set a hold on 1.2.0 for 1d.");
});
