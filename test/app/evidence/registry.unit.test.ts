import { describe, expect, test } from "vitest";
import { BOT, PERSON, RIVAL } from "../../support/story.ts";
import { World, web } from "./world.ts";

const REFUSED = ["downgrade refuse"];

/** The registry has these tags, and the pin has had them. */
function having(tags, policy) {
  const world = new World(policy, { hasRegistries: true });
  for (const tag of tags) {
    world.publish(tag);
    world.lands(BOT, web(tag)).wait("1d");
  }
  return world;
}

describe("two digests of one tag", () => {
  function stable(count, policy) {
    const world = having([], policy);
    const values = Array.from({ length: count }, () => web(`stable@${world.publish("stable")}`));
    world.lands(BOT, values[0]).wait("1d");
    return [world, ...values];
  }

  test("the registry's is the higher", async () => {
    const [world, , stale, fresh] = stable(3);
    expect(await world.push(BOT, fresh)).toEqual([]);
    expect(await world.push(RIVAL, stale)).toEqual(REFUSED);
    expect(world.message).toMatch(/The registry has stable@sha256:\w{12} for that tag now, so stable@\S+ is stale/);
  });

  test("putting the right one back after a stale one is no flap", async () => {
    const [world, , stale, fresh] = stable(3);
    world.lands(BOT, fresh).lands(RIVAL, stale);
    expect(await world.push(BOT, fresh)).toEqual([]);
  });

  test("have no order if the registry has a third, or cannot be asked", async () => {
    const [world, first, second, third] = stable(3, "flap: off");
    expect(await world.push(BOT, second)).toEqual([]);
    expect(await world.push(BOT, first)).toEqual([]);
    await world.push(BOT, third);
    world.isRegistryDown = true;
    expect(await world.push(BOT, second)).toEqual(["unverified warn"]);
  });

  test("follow a tag that is pointed back", async () => {
    const world = having([]);
    const old = world.publish("stable");
    world.lands(BOT, web(`stable@${old}`));
    await world.push(BOT, web(`stable@${world.publish("stable")}`));
    world.images.set("stable", world.images.get(old));
    expect(await world.push(BOT, web(`stable@${old}`))).toEqual([]);
  });

  test("a rollback holds the digest that it left, and not the tag", async () => {
    const [world, old, fresh] = stable(2);
    await world.push(BOT, fresh);
    expect(await world.push(PERSON, old, { subject: "Roll web back" })).toEqual(["downgrade allow"]);
    expect(await world.push(BOT, fresh)).toEqual(["hold refuse"]);
    expect(await world.push(BOT, web(`stable@${world.publish("stable")}`))).toEqual([]);
  });

  test("their revisions come first, since a late build also takes the tag", async () => {
    const world = having([]);
    const [older, newer] = world.line(2);
    world.lands(BOT, web(`main@${world.publish("main", { revision: newer })}`));
    expect(await world.push(BOT, web(`main@${world.publish("main", { revision: older })}`))).toEqual(REFUSED);
    expect(world.message).toContain("is 1 commit before");
  });
});

test("a tag's hash that is no commit gives way to the image's revision", async () => {
  const world = having([]);
  const [older, newer] = world.line(2);
  world.publish("0fe12ab3", { revision: newer });
  world.publish("1fe12ab3", { revision: older });
  expect(await world.lands(BOT, web("0fe12ab3")).push(BOT, web("1fe12ab3"))).toEqual(REFUSED);
});

describe("creation times", () => {
  const year = (number) => ({ created: Date.UTC(number, 0) });
  test.each([
    ["built", 2025, 2024, REFUSED],
    ["built", 2024, 2025, []],
    ["built", 2025, 2025, []],
    ["built", 2025, 1980, []],
    ["auto", 2025, 2024, []],
  ])("under order: %s, from %i to %i", async (order, from, to, result) => {
    const world = having([], `order: ${order}`);
    world.publish("otter", year(from));
    world.publish("heron", year(to));
    expect(await world.lands(BOT, web("otter")).push(BOT, web("heron"))).toEqual(result);
  });

  test("give way to the tags and to ancestry", async () => {
    const world = having([], "order: built");
    const [older, newer] = world.line(2);
    for (const [tag, built] of [
      ["1.0.0", 2025],
      ["1.1.0", 2024],
      [older, 2027],
      [newer, 2026],
    ])
      world.publish(tag, year(built));
    expect(await world.lands(BOT, web("1.0.0")).push(BOT, web("1.1.0"))).toEqual([]);
    expect(await world.lands(BOT, web(older)).push(BOT, web(newer))).toEqual([]);
  });

  test("are not asked for, nor are revisions, where the tags have an order and no source is named", async () => {
    const world = having(["1.0.0"]);
    world.policy.sources = [];
    world.publish("1.1.0");
    expect([await world.push(BOT, web("1.1.0")), world.gets]).toEqual([[], 0]);
  });
});

describe("missing", () => {
  test.each([
    ["warn", ["missing warn"]],
    ["refuse", ["missing refuse"]],
    ["off", []],
  ])("%s, for a changed pin and a new one", async (setting, result) => {
    const world = having(["1.0.0"], `missing: ${setting}`);
    expect(await world.push(PERSON, web("1.1.0"))).toEqual(result);
    expect(await world.push(PERSON, web("1.2.0", "new.yaml"))).toEqual(result);
  });

  test("is not passed by a declaration, and an outage is not missing", async () => {
    const world = having(["1.0.0"], "missing: refuse");
    expect(await world.push(PERSON, web("0.9.0"), "it crashes")).toEqual(["missing refuse"]);
    world.isRegistryDown = true;
    expect(await world.push(BOT, web("1.1.0"))).toEqual(["unverified warn"]);
  });

  test("a tag that never had an image is no floor, and the one under it is", async () => {
    const world = having(["1.1.0", "1.2.0"]);
    await world.push(BOT, web("9.9.9"));
    expect(await world.push(BOT, web("1.1.0"))).toEqual(REFUSED);
    expect(world.message).toContain("1.2.0 was set");
    expect(await world.push(PERSON, web("1.2.0"))).toEqual([]);
    expect(world.status()).toMatchObject({ floor: { pin: { tag: "1.2.0" } }, isBelowFloor: false, holds: [] });
  });

  test("nor is the hash of a build that published nothing", async () => {
    const world = having([]);
    const [first, second, third, failed] = world.line(4);
    for (const id of [first, second, third]) world.publish(id);
    world.lands(BOT, web(first));
    expect(await world.push(BOT, web(failed))).toEqual(["missing warn"]);
    expect(await world.push(BOT, web(second))).toEqual([]);
    expect(world.status()).toMatchObject({ floor: { pin: { tag: second } }, isBelowFloor: false });
  });

  test("leaving such a tag is no flap", async () => {
    const world = having(["1.2.0"]);
    await world.push(BOT, web("9.9.9"));
    expect(await world.push(BOT, web("1.2.0"))).toEqual([]);
  });

  test("it is a floor once it is published, or while the registry cannot say", async () => {
    const world = having(["1.2.0"], "flap: off");
    await world.push(BOT, web("1.3.0"));
    world.isRegistryDown = true;
    expect(await world.push(BOT, web("1.2.0"))).toEqual([...REFUSED, "unverified warn"]);
    world.isRegistryDown = false;
    world.publish("1.3.0");
    expect(await world.push(BOT, web("1.2.0"))).toEqual(REFUSED);
  });
});

describe("a withdrawn image", () => {
  function withdrawn(policy) {
    const world = having(["1.0.0", "1.1.0", "1.2.0"], policy);
    world.images.delete("1.2.0");
    return world;
  }

  test("lets automation down under allow, with no hold, and the floor falls", async () => {
    const world = withdrawn("withdrawn: allow");
    expect(await world.push(BOT, web("1.1.0"))).toEqual(["downgrade warn"]);
    expect(world.status()).toMatchObject({ floor: { pin: { tag: "1.1.0" } }, holds: [] });
    world.publish("1.2.0");
    expect(await world.push(BOT, web("1.2.0"))).toEqual([]);
  });

  test("does not let it below a tag that is still there", async () => {
    const world = withdrawn("withdrawn: allow");
    expect(await world.push(RIVAL, web("1.0.0"))).toEqual(REFUSED);
    expect(world.message).toContain("gone from the registry, but 1.1.0 is not known to be");
  });

  test("does not let it down to a tag that is missing too, nor a person without a declaration", async () => {
    const world = withdrawn("withdrawn: allow");
    expect(await world.push(BOT, web("1.1.5"))).toEqual([...REFUSED, "missing warn"]);
    expect(await world.push(PERSON, web("1.1.0"))).toEqual(REFUSED);
  });

  test("is named in the refusal by default", async () => {
    const world = withdrawn();
    expect(await world.push(BOT, web("1.1.0"))).toEqual(REFUSED);
    expect(world.message).toContain('That floor is gone from the registry. With "withdrawn: allow"');
  });
});
