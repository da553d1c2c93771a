import { describe, expect, test } from "vitest";
import { planBatch } from "../../../service/app/autocommit/plan.ts";
import { netUpdates } from "../../../service/app/autocommit/updates.ts";
import { cart } from "../../support/repo.ts";
import { BOT, PERSON, RIVAL, Story } from "../../support/story.ts";

const [A, B, C] = ["aaa1111", "bbb2222", "ccc3333"];
const digest = (digit) => `sha256:${digit.repeat(64)}`;

const storyOf = (...tags) =>
  tags.reduce((story, tag) => story.lands(PERSON, cart(tag)).wait("1m"), new Story("flap: off\nwindow: off\n"));

/** What a push made now would queue. A second passes. */
function pushed(story, way, files, { writer = BOT, facts } = {}) {
  const updates = netUpdates([story.step(writer, files, facts)]).map(({ update }) => update);
  const from = way === "intake" ? "intake/all" : undefined;
  const queued = { id: `${story.now}`, way, branch: "main", from, base: story.ledger.tip, writer, time: story.now };
  story.wait("1s");
  return { ...queued, updates };
}

async function landed(story, queue, attribution = undefined) {
  const target = { ledger: story.ledger, policy: story.policy, sources: {} };
  const { chosen } = await planBatch(target, { attribution: async () => attribution }, queue, story.now);
  return chosen.flatMap(({ items }) => items.map(({ update }) => update.after.tag || update.after.digest));
}

describe.each(["intake", "salvage"])("by %s", (way) => {
  test.each([
    ["a hash lands if the pin has not changed", A, B, [], true],
    ["a hash gives way to a later one", A, B, [C], false],
    ["and to a change that was undone", A, B, [C, A], false],
    ["and to a version", A, B, ["1.0.0"], false],
    ["a digest gives way to a later one", `1.0@${digest("a")}`, `1.0@${digest("b")}`, [`1.0@${digest("c")}`], false],
    ["a version gives way to a hash", "1.0.0", "1.2.0", [C], false],
    ["a version passes a lower one", "1.0.0", "1.2.0", ["1.1.0"], true],
  ])("%s", async (_name, start, waiting, later, lands) => {
    const story = storyOf(start);
    const queued = pushed(story, way, cart(waiting));
    for (const tag of later) story.lands(PERSON, cart(tag));
    expect(await landed(story, [queued])).toHaveLength(lands ? 1 : 0);
  });

  test("moving a pin is no change, and hides none", async () => {
    const story = storyOf(A);
    const queued = pushed(story, way, cart(B));
    story.lands(PERSON, { "cart.yaml": null, ...cart(A, "apps/cart.yaml") });
    expect(await landed(story, [queued])).toEqual([B]);
    for (const tag of [C, A]) story.lands(PERSON, cart(tag, "apps/cart.yaml"));
    expect(await landed(story, [queued])).toEqual([]);
  });

  test.each([
    ["a push option", C, "it crashes", []],
    ["a leading subject, back to an older hash", A, { subject: "Revert the cart" }, []],
    ["a leading subject, on to a new hash", C, { subject: "Revert the cart" }, [C]],
    ["automation's subject that does not lead", A, { subject: "Fix the revert button" }, [A]],
  ])("with %s", async (_name, tag, facts, expected) => {
    const story = storyOf(A, B);
    expect(await landed(story, [pushed(story, way, cart(tag), { facts })])).toEqual(expected);
  });
});

test("a declaration stays with its value when a later commit moves the pin", () => {
  const story = storyOf(A);
  const declared = story.step(BOT, cart(B), "it crashes");
  story.lands(BOT, cart(B));
  const [{ update }] = netUpdates([declared, story.step(BOT, { "cart.yaml": null, ...cart(B, "apps/cart.yaml") })]);
  expect(update).toMatchObject({ declared: "it crashes", before: { tag: A }, after: { file: "apps/cart.yaml" } });
});

describe("intake", () => {
  test("a hash from an old branch replaces a change that came before its push", async () => {
    const story = storyOf(A);
    const queued = pushed(story, "intake", cart(B));
    story.lands(PERSON, cart(C)).wait("1s");
    expect(await landed(story, [{ ...queued, time: story.now }])).toEqual([B]);
  });

  test.each([
    [-1, [B]],
    [1, []],
  ])("the service's own commit counts by when it was pushed: %i ms from the waiting one", async (offset, expected) => {
    const story = storyOf(A);
    const queued = pushed(story, "intake", cart(B));
    const step = { ...story.step(RIVAL, cart(C)), autocommit: true };
    story.ledger.append(step);
    const attribution = [{ ...step.changes[0].after, pushed: queued.time + offset }];
    expect(await landed(story, [queued], attribution)).toEqual(expected);
  });

  test("a digest with a marker of its own goes up with its tag", async () => {
    const marker = (field) => `# {"$imagepolicy": "a:b:${field}"}`;
    const marked = (tag, digit) => ({
      "values.yaml": `tag: ${tag} ${marker("tag")}\nx:\n  sum: ${digest(digit)} ${marker("digest")}\n`,
    });
    const story = new Story().lands(PERSON, marked("1.0.0", "a")).wait("1m");
    const queued = pushed(story, "intake", marked("1.2.0", "b"));
    story.lands(PERSON, marked("1.1.0", "c"));
    expect(await landed(story, [queued])).toEqual(["1.2.0", digest("b")]);
  });

  test("a writer's later value replaces its earlier one, unless their order is not known", async () => {
    const story = storyOf("1.0.0");
    const [first, second] = ["1.2.0", "1.1.0"].map((tag) => pushed(story, "intake", cart(tag)));
    expect(await landed(story, [second, first])).toEqual(["1.1.0"]);
    expect(await landed(story, [first, { ...second, time: first.time }])).toEqual(["1.2.0"]);
  });
});
