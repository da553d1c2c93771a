import { describe, expect, test } from "vitest";
import { BOT, PERSON, RIVAL, Story } from "../../support/story.ts";

const cart = (tag) => ({ "cart.yaml": `image: shop/cart${tag ? `:${tag}` : ""}\n` });
const search = (tag) => ({ "search.yaml": `image: shop/search:${tag}\n` });
const marked = (tag, name = "cart") => ({
  "cart.yaml": `image: shop/cart:${tag} # {"$imagepolicy": "apps:${name}"}\n`,
});
const imagePolicy = (spec, { file = "selector.yaml", name = "cart" } = {}) => ({
  [file]: `apiVersion: image.toolkit.fluxcd.io/v1\nkind: ImagePolicy\nmetadata: {name: ${name}}\nspec: ${spec}\n`,
});
const range = (text, options) => imagePolicy(`{policy: {semver: {range: "${text}"}}}`, options);
const digest = (digit) => `sha256:${digit.repeat(64)}`;
const [A, B, C] = ["abc1234", "bcd2345", "cde3456"];

describe("flap", () => {
  test("the wait doubles with each return, and stops at a day", () => {
    const story = new Story().lands(BOT, cart(A));
    const waits = [];
    for (let round = 0; round < 10; round++) {
      expect(story.push(BOT, cart(B))).toEqual([]);
      expect(story.push(BOT, cart(A))).toEqual(["flap refuse"]);
      const retryAt = Date.parse(story.findings[0].retryAt);
      waits.push((retryAt - story.now) / 60_000);
      story.now = retryAt - 1;
      expect(story.push(BOT, cart(A))).toEqual(["flap refuse"]);
      story.now = retryAt;
      expect(story.push(BOT, cart(A))).toEqual(["flap warn"]);
    }
    expect(waits).toEqual([10, 20, 40, 80, 160, 320, 640, 1280, 1440, 1440]);
  });

  test("a person's return does not lengthen the wait", () => {
    const story = new Story().lands(BOT, cart(A)).lands(BOT, cart(B)).lands(PERSON, cart(A)).lands(BOT, cart(B));
    expect(story.wait("11m").push(BOT, cart(A))).toEqual(["flap warn"]);
  });

  test("a return long after only warns, unless the rule is off or another one speaks", () => {
    const later = (policy, ...tags) => tags.reduce((it, tag) => it.lands(BOT, cart(tag)), new Story(policy)).wait("7d");
    expect(later("", A, B).push(BOT, cart(A))).toEqual(["flap warn"]);
    expect(later("flap: off", A, B).push(BOT, cart(A))).toEqual([]);
    expect(later("", "1.0.0", "1.1.0").push(BOT, cart("1.0.0"))).toEqual(["downgrade refuse"]);
  });

  test.each(["latest", "", "null"])("leaving %j is no flap, and lengthens no wait", (floating) => {
    const story = new Story().lands(BOT, cart(A)).lands(PERSON, cart(floating));
    expect(story.push(BOT, cart(A))).toEqual([]);
    expect(story.lands(BOT, cart(B)).wait("11m").push(BOT, cart(A))).toEqual(["flap warn"]);
  });

  test("one writer may go back and forth between a version and a preview twice, and two writers never", () => {
    const story = new Story("window: off").lands(BOT, cart("v12"));
    expect(story.lands(BOT, cart(A)).push(RIVAL, cart("v12"))).toEqual(["flap refuse"]);
    const rounds = [1, 2, 3].map(() => story.lands(BOT, cart(A)).push(BOT, cart("v12")));
    expect(rounds).toEqual([["flap warn"], ["flap warn"], ["flap refuse"]]);
  });

  test("going back to an older digest of latest is one", () => {
    const story = new Story().lands(BOT, cart(`latest@${digest("a")}`)).lands(BOT, cart(`latest@${digest("b")}`));
    expect(story.push(BOT, cart(`latest@${digest("a")}`))).toEqual(["flap refuse"]);
  });

  test("switching the ImagePolicy back is only a warning", () => {
    const filter = (pattern) => imagePolicy(`{filterTags: {pattern: "${pattern}"}}`);
    const story = new Story()
      .lands(PERSON, { ...marked(`prod-${A}`), ...filter("^pr-") })
      .lands(BOT, marked(`pr-${B}`));
    story.lands(PERSON, filter("^pr"));
    expect(story.push(BOT, marked(`prod-${A}`))).toEqual(["flap refuse"]);
    story.lands(PERSON, filter("^prod-"));
    expect(story.push(BOT, marked(`prod-${A}`))).toEqual(["flap warn"]);
  });

  test("no retry is promised while a downgrade stands", () => {
    const story = new Story().lands(BOT, cart("1.0.0")).lands(BOT, cart("1.1.0"));
    expect(story.push(RIVAL, cart("1.0.0"))).toEqual(["downgrade refuse", "flap refuse", "window refuse"]);
    expect(story.findings.map(({ retryAt }) => retryAt)).toEqual([undefined, undefined, undefined]);
  });
});

describe("hold", () => {
  const rolledBack = (policy) => {
    const story = new Story(policy).lands(BOT, cart("1.0.0")).lands(BOT, cart("1.1.0")).lands(BOT, cart("1.2.0"));
    expect(story.wait("1h").push(PERSON, cart("1.0.0"), "it leaks")).toEqual(["downgrade allow"]);
    return story;
  };

  test("covers every tag that the rollback went below, until it ends", () => {
    const story = rolledBack();
    expect(story.findings[0].remedy).toMatch(/If it lands, it holds 1\.1\.0, 1\.2\.0 for 1d\..*whole batch/);
    expect(story.push(BOT, cart("v1.1.0"))).toEqual(["hold refuse"]);
    expect(story.findings[0].message).toContain("it leaks");
    expect(story.wait("23h59m").push(BOT, cart("1.2.0"))).toEqual(["hold refuse"]);
    expect(story.wait("1m").push(BOT, cart("1.2.0"))).toEqual([]);
  });

  test("forever promises no retry, and off holds nothing", () => {
    const story = rolledBack("hold: forever");
    expect(story.wait("900d").push(BOT, cart("1.2.0"))).toEqual(["hold refuse"]);
    expect(story.findings[0].retryAt).toBeUndefined();
    expect(rolledBack("hold: off").push(BOT, cart("1.2.0"))).toEqual([]);
  });

  test("a person putting a tag back ends its hold", () => {
    const story = rolledBack("flap: off");
    expect(story.push(PERSON, cart("1.2.0"))).toEqual(["hold warn"]);
    story.lands(PERSON, cart("latest"));
    expect(story.push(BOT, cart("1.2.0"))).toEqual([]);
  });

  test("a declared change holds a value with no order, an undeclared one does not", () => {
    const story = new Story().lands(BOT, cart(A)).lands(BOT, cart(B));
    expect(story.push(PERSON, cart(A))).toEqual(["hold warn"]);
    expect(story.findings[0].remedy).toMatch(new RegExp(`^Declaring .* from putting ${B} back`));
    expect(story.push(BOT, cart(B))).toEqual([]);
    expect(story.push(PERSON, cart(A), "bad build")).toEqual(["hold allow"]);
    expect(story.push(BOT, cart(B))).toEqual(["hold refuse"]);
    expect(story.push(BOT, cart(C))).toEqual([]);
  });

  test("a downgrade that automation slipped in holds nothing", () => {
    const story = new Story().lands(BOT, cart("1.2.0")).lands(BOT, cart("1.0.0"));
    expect(story.push(BOT, cart("1.1.0"))).toEqual(["downgrade refuse"]);
    expect(story.findings[0].message).toMatch(/^1\.2\.0 was set .* It is still the floor/);
    expect(story.push(BOT, cart("1.2.0"))).toEqual([]);
  });
});

describe("throttle and unpin", () => {
  test("only automation's changes start the throttle", () => {
    const story = new Story("throttle: 5m").lands(BOT, { ...cart("1.0.0"), ...search("1.0.0") });
    expect(story.push(PERSON, cart("1.1.0"))).toEqual([]);
    expect(story.push(BOT, cart("1.2.0"))).toEqual([]);
    expect(story.wait("299s").push(BOT, search("1.1.0"))).toEqual(["throttle refuse"]);
    expect(story.wait("1s").push(BOT, search("1.1.0"))).toEqual([]);
  });

  test.each([
    ["1.0.0", "latest", BOT, ["unpin refuse"]],
    ["1.0.0", "", BOT, ["unpin refuse"]],
    ["1.0.0", "latest", PERSON, []],
    [A, "latest", BOT, ["unpin refuse"]],
    [`sha-${A}`, "", BOT, ["unpin refuse"]],
    [`latest@${digest("a")}`, "latest", BOT, ["unpin refuse"]],
    ["1.0.0", "null", BOT, ["unpin refuse"]],
    ["main", "undefined", BOT, ["unpin refuse"]],
    ["latest", "None", BOT, ["unpin refuse"]],
    ["main", "latest", BOT, []],
    ["defaced", "latest", BOT, []],
    ["1.0.0", `latest@${digest("a")}`, BOT, []],
    [`1.0.0@${digest("a")}`, "1.0.0", BOT, []],
  ])("%s to %j", (from, to, writer, expected) => {
    expect(new Story().lands(PERSON, cart(from)).push(writer, cart(to))).toEqual(expected);
  });
});

describe("going down through an ImagePolicy", () => {
  const upgraded = (policy) =>
    new Story(policy).lands(PERSON, { ...marked("2.0.0"), ...range(">=2.0.0") }).lands(RIVAL, marked("2.1.0"));

  test("passes flap and window, and holds what is excluded for as long as it is", () => {
    const story = upgraded().lands(PERSON, range(">=2.0.0, !=2.1.0"));
    expect(story.push(BOT, marked("2.0.0"))).toEqual(["downgrade warn"]);
    expect(story.wait("30d").push(RIVAL, marked("2.1.0"))).toEqual(["hold refuse"]);
    expect(story.lands(PERSON, range(">=2.0.0")).push(RIVAL, marked("2.1.0"))).toEqual([]);
  });

  test("grants nothing in the same commit, for a tag it excludes too, or when two disagree", () => {
    expect(upgraded().push(BOT, { ...marked("2.0.0"), ...range("2.0.0") })).toContain("downgrade refuse");
    expect(upgraded().lands(PERSON, range("2.0.0")).push(BOT, marked("1.9.0"))).toContain("downgrade refuse");
    const twice = upgraded().lands(PERSON, range("2.0.0", { file: "other.yaml" }));
    expect(twice.push(BOT, marked("2.0.0"))).toContain("downgrade refuse");
  });

  test("needs an editor from rollbackBy, whom moving the file does not change", () => {
    const [guest, sre] = ["guest", "sre"].map((pusher) => ({ ...PERSON, pusher }));
    const moved = { "selector.yaml": null, ...range("2.0.0", { file: "moved.yaml" }) };
    const byGuest = upgraded("rollbackBy: [sre]").lands(guest, range("2.0.0")).lands(sre, moved);
    expect(byGuest.push(BOT, marked("2.0.0"))).toContain("downgrade refuse");
    const bySre = upgraded("rollbackBy: [sre]").lands(sre, range("2.0.0")).lands(guest, moved);
    expect(bySre.push(BOT, marked("2.0.0"))).toEqual(["downgrade warn"]);
  });

  test("pointing the marker at a narrower one needs such an editor too", () => {
    const [guest, sre] = ["guest", "sre"].map((pusher) => ({ ...PERSON, pusher }));
    const repointedBy = (who) =>
      upgraded("rollbackBy: [sre]")
        .lands(sre, range("2.0.0", { file: "old.yaml", name: "old" }))
        .lands(who, marked("2.1.0", "old"))
        .push(BOT, marked("2.0.0", "old"));
    expect(repointedBy(guest)).toContain("downgrade refuse");
    expect(repointedBy(sre)).toEqual(["downgrade warn"]);
  });
});

test("a pattern that mistakes a hash for the timestamp cannot stall a pin", () => {
  const loose = imagePolicy(
    "{filterTags: {pattern: '^dev-[a-f0-9]+-(?P<ts>[0-9]+)', extract: $ts}, policy: {alphabetical: {}}}",
  );
  const story = new Story().lands(PERSON, { ...marked("dev-2022-999d111-20240101000000"), ...loose });
  expect(story.push(BOT, marked(`dev-${A}-20250101000000`))).toEqual(["downgrade warn"]);
  expect(story.push(BOT, marked(`dev-${B}-20250102000000`))).toEqual([]);
  expect(story.push(BOT, marked(`dev-${C}-20250101120000`))).toEqual(["downgrade refuse"]);
});

describe("allowAfter", () => {
  const withdrawn = () => new Story("allowAfter: 5m").lands(BOT, cart("1.0.0")).lands(BOT, cart("1.1.0"));

  test("lets the same downgrade through once it has waited, lowers the floor and sets no hold", () => {
    const story = withdrawn();
    expect(story.push(BOT, cart("1.0.0"))).toContain("downgrade refuse");
    expect(Date.parse(story.findings[0].retryAt) - story.now).toBe(300_000);
    expect(story.wait("299s").push(BOT, cart("1.0.0"))).toContain("downgrade refuse");
    expect(story.wait("1s").push(BOT, cart("0.9.0"))).toContain("downgrade refuse");
    expect(story.push(BOT, cart("1.0.0"))).toEqual(["downgrade warn"]);
    expect(story.push(BOT, cart("1.0.1"))).toEqual([]);
    expect(story.push(BOT, cart("1.1.0"))).toEqual([]);
  });

  test("starts again when the pin changes, and never helps a person", () => {
    const story = withdrawn();
    story.push(BOT, cart("1.0.0"));
    expect(story.wait("1h").push(PERSON, cart("1.0.0"))).toEqual(["downgrade refuse"]);
    expect(story.lands(BOT, cart("1.2.0")).push(BOT, cart("1.0.0"))).toContain("downgrade refuse");
  });
});
