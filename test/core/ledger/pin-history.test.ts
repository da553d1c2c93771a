import { expect, test } from "vitest";
import { eventTime, formerPlaces, versionSetter } from "../../../service/core/ledger/pin-history.ts";
import { cart } from "../../support/repo.ts";
import { BOT, PERSON, RIVAL, Story } from "../../support/story.ts";

const move = (from, to, tag = "1.1.0") => ({ [from]: null, ...cart(tag, to) });
const edit = (from, to) => ({ "cart.yaml": cart("1.1.0")["cart.yaml"].replace(from, to) });
const bumped = () => new Story().lands(RIVAL, cart("1.0.0")).lands(BOT, cart("1.1.0"));
const pinOf = ({ ledger }) => ledger.latestEvents().find(({ deleted }) => !deleted);

test.each([
  ["moves the file", [move("cart.yaml", "b.yaml")], BOT],
  ["changes the registry", [edit("registry.example", "mirror.example")], BOT],
  ["adds a marker", [edit("1.1.0", '1.1.0 # {"$imagepolicy": "flux:cart"}')], BOT],
  ["deletes it and puts it back", [{ "cart.yaml": null }, cart("1.1.0")], BOT],
  ["puts it back with another tag", [{ "cart.yaml": null }, cart("1.2.0")], PERSON],
  ["moves it and changes the tag", [move("cart.yaml", "b.yaml", "1.2.0")], PERSON],
  ["adds a digest", [cart(`1.1.0@sha256:${"a".repeat(64)}`)], PERSON],
  ["goes back to an earlier tag", [cart("1.0.0")], PERSON],
])("who set the version after a person %s", (_, commits, setter) => {
  const story = bumped();
  for (const files of commits) story.lands(PERSON, files);
  expect(versionSetter(pinOf(story)).step.writer).toEqual(setter);
});

test("moving a pin back to where it had another tag sets no version", () => {
  const story = bumped().lands(PERSON, move("cart.yaml", "b.yaml")).lands(RIVAL, cart("1.2.0", "b.yaml"));
  story.lands(PERSON, move("b.yaml", "cart.yaml", "1.2.0"));
  expect(versionSetter(pinOf(story)).step.writer).toEqual(RIVAL);
  expect(formerPlaces(pinOf(story)).map(({ pin }) => pin.file)).toEqual(["b.yaml"]);
});

test("an old place leads to its pin after several moves", () => {
  const story = bumped();
  const { pin } = pinOf(story);
  story.lands(PERSON, move("cart.yaml", "b.yaml")).lands(PERSON, move("b.yaml", "c.yaml"));
  expect(story.ledger.follow(pin).pin.file).toBe("c.yaml");
  expect(story.ledger.follow({ ...pin, file: "never.yaml" })).toBeUndefined();
});

test("a new pin where another had the same tag is set by whoever adds it", () => {
  const story = bumped().lands(BOT, move("cart.yaml", "b.yaml")).lands(PERSON, cart("1.1.0"));
  expect(versionSetter(story.ledger.latest({ ...pinOf(story).pin, file: "cart.yaml" })).step.writer).toEqual(PERSON);
});

test("merging a Dockerfile's stages carries their version over", () => {
  const stages = (tag) => ({ Dockerfile: `FROM python:${tag} AS builder\nFROM python:${tag}\n` });
  const story = new Story().lands(RIVAL, stages("3.11")).lands(BOT, stages("3.14"));
  story.lands(PERSON, { Dockerfile: "FROM python:3.14 AS base\nFROM base AS builder\nFROM base\n" });
  expect(versionSetter(pinOf(story)).step.writer).toEqual(BOT);
});

test("a restore from a backup does not name the author of the commit that it ends on", () => {
  const story = bumped();
  story.ledger.append({ ...story.step(PERSON, cart("1.0.0")), forced: true, seen: undefined });
  expect(versionSetter(pinOf(story)).step.writer).toEqual(RIVAL);
});

test("a version that no recorded commit set has no writer, and the time of the commit that showed it", () => {
  const story = new Story();
  story.files = cart("1.1.0");
  const setter = versionSetter(pinOf(story.lands(PERSON, move("cart.yaml", "b.yaml"))));
  expect([setter.step.writer.name, eventTime(setter)]).toEqual(["", story.now]);
});
