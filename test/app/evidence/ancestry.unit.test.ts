import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { SEEDED } from "../../support/fuzz.ts";
import { BOT, PERSON, RIVAL } from "../../support/story.ts";
import { World, web } from "./world.ts";

const short = (id) => id.slice(0, 7);
const at = (id, file) => web(short(id), file);
const REFUSED = ["downgrade refuse"];

/** The pin has the first of these commits of the default branch. */
function started(count, policy, options) {
  const world = new World(policy, options);
  const ids = world.line(count);
  world.lands(BOT, at(ids[0])).wait("1d");
  return [world, ...ids];
}

describe("a hash", () => {
  test("is below its descendants, and the finding counts the commits between", async () => {
    const [world, , late, , newest] = started(4);
    expect(await world.push(BOT, at(newest))).toEqual([]);
    expect(await world.push(BOT, at(late))).toEqual(REFUSED);
    expect(world.findings[0].order).toBe("down");
    expect(world.message).toContain(`${short(late)} is 2 commits before ${short(newest)} in acme/web.`);
    expect(world.status().floor.pin.tag).toBe(short(newest));
  });

  test("stays below the floor by way of a value with no order, and in another spelling", async () => {
    const [world, , late, newest] = started(3);
    await world.push(BOT, at(newest));
    expect(await world.push(PERSON, web("sha-0fe12ab3"))).toEqual([]);
    expect(await world.push(BOT, web(`main-${late}`))).toEqual(REFUSED);
    expect(await world.push(BOT, web(`main-${newest}`))).toEqual([]);
  });

  test("from before the gate sets a floor, and going back up to it is no flap", async () => {
    const [world, , late, newest] = started(3);
    world.lands(BOT, at(newest)).lands(RIVAL, at(late));
    expect(await world.push(BOT, at(newest))).toEqual([]);
  });

  test("that two commits start with has no order", async () => {
    const world = new World();
    const [first, , last] = [world.commit({ start: "abc1234" }), world.commit({ start: "abc1234" }), world.commit()];
    world.lands(BOT, at(last));
    expect(await world.push(BOT, web(first.slice(0, 12)))).toEqual(REFUSED);
    expect(await world.push(BOT, web("abc1234"))).toEqual([]);
  });

  test("with no letter is not taken for a run id", async () => {
    const world = new World();
    const [older, newer] = ["73129990", "73120001"].map((start) => world.commit({ start }).slice(0, 8));
    world.lands(BOT, web(`sha-${older}`)).lands(BOT, web(`build-${older}`, "b.yaml"));
    expect(await world.push(BOT, web(`build-${newer}`, "b.yaml"))).toEqual([]);
  });

  test("takes its floor along when its pin moves", async () => {
    const [world, , late, newest] = started(3);
    await world.push(BOT, at(newest));
    await world.push(PERSON, { "web.yaml": null, ...at(newest, "apps/web.yaml") });
    expect(await world.push(BOT, at(late, "apps/web.yaml"))).toEqual(REFUSED);
    expect(await world.push(PERSON, at(late))).toEqual(REFUSED);
  });

  test("has no order under order: none", async () => {
    const [world, , late, newest] = started(3, "order: none");
    await world.push(BOT, at(newest));
    expect(await world.push(BOT, at(late))).toEqual([]);
  });
});

describe("a rollback", () => {
  test("holds each value that it went below, and lowers the floor", async () => {
    const [world, first, skipped, second, third, fix] = started(5);
    for (const id of [second, third]) await world.push(BOT, at(id));
    expect(await world.push(PERSON, at(first), { subject: "Roll web back" })).toEqual(["downgrade allow"]);
    expect(world.message).toContain(`holds ${short(second)}, ${short(third)} for`);
    world.wait("1h");
    for (const id of [second, third]) expect(await world.push(BOT, at(id))).toEqual(["hold refuse"]);
    expect(await world.push(BOT, at(skipped))).toEqual([]);
    expect(await world.push(BOT, at(fix))).toEqual([]);
  });

  test("in a subject does not cover a step forward", async () => {
    const [world, , next] = started(2);
    expect(await world.push(PERSON, at(next), { subject: "Revert the blue button" })).toEqual([]);
    expect(world.status().holds).toEqual([]);
  });
});

describe("a preview of a branch", () => {
  test("gives way to the default branch again, with no flap", async () => {
    const [world, older, main] = started(2);
    await world.push(BOT, at(main));
    expect(await world.push(PERSON, at(world.commit({ on: main })))).toEqual([]);
    expect(await world.push(BOT, at(older))).toContain("downgrade refuse");
    expect(await world.push(BOT, at(main))).toEqual([]);
  });

  test("gives way too if the source no longer shows its branch, but not in a loop", async () => {
    const [world, main] = started(1);
    const results = [];
    for (let round = 0; round < 3; round++) {
      await world.push(BOT, web("sha-0fe12ab3"));
      results.push(await world.push(BOT, at(main)));
    }
    expect(results).toEqual([[], [], ["flap refuse"]]);
  });

  test("may be of a branch that forks below the floor", async () => {
    const [world, older, main] = started(2);
    await world.push(BOT, at(main));
    expect(await world.push(BOT, at(world.commit({ on: older })))).toEqual([]);
  });

  test("becomes the floor if it is merged while the pin has it", async () => {
    const [world, main] = started(1);
    const preview = world.commit({ on: main });
    await world.push(BOT, at(preview));
    world.main = preview;
    expect(await world.wait("1h").push(BOT, at(main))).toEqual(REFUSED);
  });

  test("that a person left is not held when it is merged later", async () => {
    const [world, main] = started(1);
    const preview = world.commit({ on: main });
    await world.push(BOT, at(preview));
    expect(await world.push(PERSON, at(main))).toEqual([]);
    world.main = preview;
    expect(await world.push(BOT, at(preview))).toEqual([]);
  });
});

describe("an old commit under a new timestamp", () => {
  const built = (id, time) => web(`main-${short(id)}-170000000${time}`);
  test.each([
    ["auto", ["downgrade warn"], REFUSED],
    ["source", REFUSED, []],
  ])("under order: %s", async (order, rebuilt, newerCommit) => {
    const world = new World(`order: ${order}`);
    const [older, current, newer] = world.line(3);
    world.lands(BOT, built(current, 5));
    expect(await world.push(BOT, built(newer, 4))).toEqual(newerCommit);
    expect(await world.push(BOT, built(older, 6))).toEqual(rebuilt);
    expect(world.message).toMatch(/ is \d commits? before /);
  });

  test("of the same commit goes by its tags, also under order: source", async () => {
    const world = new World("order: source");
    const id = world.commit();
    world.lands(BOT, built(id, 5));
    expect(await world.push(BOT, built(id, 4))).toEqual(REFUSED);
  });
});

describe("a source that cannot be asked", () => {
  test("costs a warning, but nothing for hashes that are known or tags that have none", async () => {
    const [world, , next, last] = started(3);
    await world.push(BOT, at(next));
    world.isSourceDown = true;
    expect(await world.push(BOT, at(last))).toEqual([]);
    expect(await world.push(BOT, at(world.commit()))).toEqual(["unverified warn"]);
    expect(world.message).toContain("The source acme/web could not be asked: it is down.");
    world.lands(BOT, web("1.0.0", "b.yaml"));
    expect(await world.push(BOT, web("1.1.0", "b.yaml"))).toEqual([]);
  });

  test("stops all but a declared change under evidence: required", async () => {
    const [world, , next] = started(2, "evidence: required");
    world.isSourceDown = true;
    expect(await world.push(BOT, at(next))).toEqual(["unverified refuse"]);
    expect(await world.push(PERSON, at(next), "it crashes")).toContain("unverified warn");
  });

  test("orders what landed meanwhile, once it is back", async () => {
    const [world, , late, newest] = started(3);
    world.isSourceDown = true;
    await world.push(BOT, at(newest));
    world.isSourceDown = false;
    expect(await world.push(BOT, at(late))).toEqual(REFUSED);
  });

  test.each([
    ["is down", (world) => Object.assign(world, { isSourceDown: true })],
    ["was rewritten", (world) => Object.assign(world, { commits: new Map(), main: undefined })],
  ])("drops no floor if it %s and nothing of it is on disk", async (_, lose) => {
    const [world, first, second, third] = started(3, "flap: off");
    for (const id of [second, third]) await world.push(BOT, at(id));
    lose(world).restart();
    expect(await world.push(BOT, at(first))).toContain("downgrade refuse");
    expect(world.message).toContain(`${short(first)} is before ${short(third)} in acme/web.`);
  });
});

test("automation is refused exactly the ancestors of what the pin has had from the default branch", async () => {
  const shape = fc.array(fc.tuple(fc.constantFrom("main", "branch", "merge"), fc.nat()), {
    maxLength: 10,
    size: "max",
  });
  await fc.assert(
    fc.asyncProperty(shape, fc.array(fc.nat(), { maxLength: 12, size: "max" }), async (commits, picks) => {
      const [world, ...ids] = started(1, "flap: off");
      for (const [kind, pick] of commits) {
        const other = ids[pick % ids.length];
        ids.push(world.commit({ main: {}, branch: { on: other }, merge: { merges: [other] } }[kind]));
      }
      const ancestorsOf = (id) => world.commits.get(id).flatMap((parent) => [parent, ...ancestorsOf(parent)]);
      const onDefault = [world.main, ...ancestorsOf(world.main)];
      const had = [ids[0]];
      for (const id of picks.map((pick) => ids[pick % ids.length])) {
        if (id === had.at(-1)) continue;
        const isBelow = had.some((past) => onDefault.includes(past) && ancestorsOf(past).includes(id));
        expect(await world.push(BOT, at(id))).toEqual(isBelow ? REFUSED : []);
        if (!isBelow) had.push(id);
      }
    }),
    { ...SEEDED, numRuns: 150 },
  );
});
