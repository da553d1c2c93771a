import { expect, test } from "vitest";
import { wasGranted } from "../../../service/app/alerts/granted.ts";
import { BOT, PERSON, Story } from "../../support/story.ts";

const web = (tag, file = "web.yaml") => ({ [file]: `image: acme/web:${tag}\n` });
const MOVE = { "web.yaml": null, ...web("1.1.0", "apps/web.yaml") };

test.each([
  ["nothing lands", [], false],
  ["the value is put back", [web("1.2.0")], true],
  ["it is put back, and then replaced", [web("1.2.0"), web("1.3.0")], true],
  ["another value lands", [web("1.1.1")], false],
  ["the pin moves", [MOVE], false],
  ["the pin moves, and is then given it", [MOVE, web("1.2.0", "apps/web.yaml")], true],
  ["another pin is given it", [web("1.2.0", "other.yaml")], false],
])("after a refusal of a value that the pin once had, %s", (_, commits, isGranted) => {
  const story = new Story().lands(BOT, web("1.2.0")).lands(PERSON, web("1.1.0"), "it crashes");
  expect(story.push(BOT, web("1.2.0"))).toContain("hold refuse");
  const base = story.ledger.tip;
  for (const files of commits) story.lands(PERSON, files);
  expect(wasGranted(story.ledger, base, story.findings[0])).toBe(isGranted);
});
