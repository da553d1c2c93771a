import { expect, test } from "vitest";
import { NO_EVIDENCE } from "../../../service/core/evidence/types.ts";
import { Judge } from "../../../service/core/judge/judge.ts";
import { RULES } from "../../../service/core/rules/index.ts";
import { defineRule } from "../../../service/core/rules/rule.ts";
import { finish } from "../../../service/core/work.ts";
import { BOT, PERSON, Story } from "../../support/story.ts";

const at = (stage, tag) => ({ [`${stage}/web.yaml`]: `image: acme/web:${tag}\n` });

/** A rule that no release has, to show that its descriptor is all that the judge needs. */
const promoted = (fields) =>
  defineRule({
    id: "promoted",
    binds: "everyone",
    passedBy: [],
    checkChange({ to, branch, now }) {
      if (!to.file.startsWith("prod/")) return undefined;
      const [staging] = branch.pins(({ file, image }) => file.startsWith("staging/") && image === to.image, now);
      return staging.event.pin.tag === to.tag ? undefined : { message: `staging has ${staging.event.pin.tag}.` };
    },
    ...fields,
  });

function storyWith(rule, policy) {
  const story = new Story(policy).lands(PERSON, { ...at("staging", "1.1.0"), ...at("prod", "1.0.0") }).wait("1h");
  return Object.assign(story, { rules: [...RULES, rule] });
}

test("a rule sees other pins as they stood before the push", () => {
  const story = storyWith(promoted());
  expect(story.push(PERSON, { ...at("staging", "1.2.0"), ...at("prod", "1.2.0") })).toEqual(["promoted refuse"]);
  expect(story.findings).toMatchObject([{ file: "prod/web.yaml", message: "staging has 1.1.0." }]);
  expect(story.push(PERSON, at("prod", "1.1.0"))).toEqual([]);
});

test("in a replay, it does not see what landed later", () => {
  const story = storyWith(promoted()).lands(PERSON, at("prod", "1.2.0"));
  const early = story.ledger.last;
  story.lands(PERSON, at("staging", "1.2.0"));
  expect(story.judge().judgeEntry(early)).toMatchObject([{ rule: "promoted", message: "staging has 1.1.0." }]);
});

test.each([
  ["binds only automation", { binds: "automation" }, PERSON, undefined, []],
  ["binds only automation", { binds: "automation" }, BOT, undefined, ["promoted refuse"]],
  ["a declaration passes", { passedBy: ["declaration"] }, PERSON, "a hotfix", ["promoted allow"]],
  ["nothing passes", {}, PERSON, "a hotfix", ["promoted refuse"]],
])("a rule that %s", (_, fields, writer, declared, expected) => {
  expect(storyWith(promoted(fields)).push(writer, at("prod", "1.5.0"), declared)).toEqual(expected);
});

test("a declared rollback that another rule refuses promises no hold, but one that it only warns of does", () => {
  const rollBack = (policy) => storyWith(promoted(), policy).push(PERSON, at("prod", "0.9.0"), "it crashes");
  expect(rollBack("")).toEqual(["promoted refuse"]);
  expect(rollBack("mode: warn")).toEqual(["downgrade allow", "promoted warn"]);
});

test("where the first refusal is unknown, no time for a retry is promised", () => {
  const story = new Story("allowAfter: 1h").lands(PERSON, at("prod", "2.0.0")).wait("1d");
  const retryAt = (refusedSince) => {
    const judge = new Judge(story.ledger, story.policy, {
      refusedSince,
      policyCopies: { known: false },
      actions: { known: false },
      evidence: NO_EVIDENCE,
    });
    return finish(judge.judgingPush([story.step(BOT, at("prod", "1.0.0"))])).findings[0].retryAt;
  };
  expect(retryAt({ known: true, value: new Map() })).toBe(new Date(story.now + 3_600_000).toISOString());
  expect(retryAt({ known: false })).toBeUndefined();
});
