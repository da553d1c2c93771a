import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { cart, DECLARED, EAST, OPERATOR, pushedBy, Repo, search, WEST } from "../../support/repo.ts";
import { metric, scrape, settled, watched } from "./support.ts";

const START = { ...cart("1.2.0"), ...search("2.0.0") };

/** As Flux does: the same change in a new commit, with growing pauses. */
async function retryUntilStuck(repo, receiver) {
  for (let pause = 100; !receiver.events.includes("stuck"); pause *= 1.5) {
    expect(pause).toBeLessThan(10_000);
    await repo.refuses("downgrade", WEST, { ...cart("1.1.0"), ...search("2.1.0") }, { message: `Try ${pause}` });
    await sleep(pause);
  }
}

describe.concurrent("alerts", () => {
  test("healthy races are quiet, however long they go on", async () => {
    const { service, receiver } = await watched(["--stuck-after", "1s"]);
    const repo = await Repo.guarded(service, START);
    for (const minor of [3, 4, 5]) {
      await repo.accepts(EAST, cart(`1.${minor}.0`));
      await repo.refuses("downgrade", WEST, cart(`1.${minor - 1}.0`));
      await sleep(600);
    }
    await settled(service, 3);
    expect(receiver.events).toEqual([]);
  });

  test("a stuck writer is told of once, and cleared by an accepted push", async () => {
    const { service, receiver } = await watched(["--stuck-after", "3s", "--public-url", "https://gate.example/"]);
    const repo = await Repo.guarded(service, START);
    await retryUntilStuck(repo, receiver);
    await repo.refuses("downgrade", WEST, { ...cart("1.1.0"), ...search("2.1.0") });
    const stuck = await receiver.gets("stuck");
    expect(stuck).toMatchObject({ branch: "main", changes: [{ to: "1.1.0" }], heldUp: [{ to: "2.1.0" }] });
    expect(stuck.text).toMatch(/fleet: flux-west is stuck.*\[downgrade\].*Held up with it.*2\.1\.0.*ImageRepository/);
    expect(stuck.text).toContain(`\nhttps://gate.example/decisions/${stuck.decision}`);
    expect(await metric(service, "stuck_writers")).toBe(1);
    expect(await metric(service, 'open_alerts{event="stuck"}')).toBe(1);

    await repo.accepts(WEST, search("2.1.0"));
    await settled(service, 1);
    expect(receiver.events).toEqual(["stuck", "stuck-cleared"]);
    expect(receiver.bodies[1].alert).toBe(stuck.alert);
    expect(receiver.bodies[1].id).not.toBe(stuck.id);
    expect(await metric(service, "stuck_writers")).toBe(0);
  });

  test("a stuck writer that stops asking is cleared", async () => {
    const { service, receiver } = await watched(["--stuck-after", "1s"]);
    await retryUntilStuck(await Repo.guarded(service, START), receiver);
    await receiver.gets("stuck-cleared");
    expect(receiver.events).toEqual(["stuck", "stuck-cleared"]);
  });

  test("a writer that history shows to be regular is quiet until it pushes", async () => {
    const { service, receiver } = await watched();
    const repo = await Repo.create(service);
    for (let patch = 0; patch < 10; patch++) {
      await repo.commit(EAST, cart(`1.0.${patch}`), { secondsAgo: (30 - patch) * 7200 });
    }
    await repo.guard();
    expect((await receiver.gets("quiet")).message).toMatch(/flux-east is quiet.*every 2h/);
    await repo.accepts(pushedBy(EAST, "east-key"), cart("1.1.0"));
    await settled(service, 1);
    expect(receiver.events).toEqual(["quiet", "quiet-cleared"]);
    const series = (await scrape(service)).match(/^highwater_writer_last_push.*/gm);
    expect(series).toEqual([expect.stringContaining("east-key")]);
  });

  test.each([
    ["versions", "1.2.0", "1.1.0"],
    ["hashes", "9be01d2", "4f1c9aa"],
  ])("a declared rollback between %s clears when a person puts it back", async (_, from, to) => {
    const { service, receiver } = await watched();
    const repo = await Repo.guarded(service, cart(from));
    await repo.accepts(OPERATOR, cart(to), DECLARED);
    await settled(service, 1);
    expect(receiver.bodies).toMatchObject([{ event: "rollback", changes: [{ from, to }] }]);
    expect(receiver.bodies[0].text).toContain("it crashes");
    await repo.accepts({ name: "oncall", email: "oncall@example.test" }, cart(from));
    await settled(service, 2);
    expect(receiver.events.toSorted()).toEqual(["hold-ended", "rollback", "rollback-cleared"]);
    const byOncall = (words) => ({ writer: "oncall", message: expect.stringContaining(`oncall ${words}`) });
    expect(await receiver.gets("hold-ended")).toMatchObject(byOncall("ended a hold"));
    expect(await receiver.gets("rollback-cleared")).toMatchObject(byOncall("put the held value back"));
  });

  test("a rollback through an ImagePolicy is credited to whoever narrowed it, and lasts until it is widened", async () => {
    const { service, receiver } = await watched();
    const marked = (tag) => ({ "cart.yaml": `image: shop/cart:${tag} # {"$imagepolicy": "apps:cart"}\n` });
    const range = (text) => ({
      "selector.yaml": `apiVersion: image.toolkit.fluxcd.io/v1\nkind: ImagePolicy\nmetadata: {name: cart}\nspec: {policy: {semver: {range: "${text}"}}}\n`,
    });
    const repo = await Repo.guarded(service, { ...marked("1.2.0"), ...range(">=1.0.0") });
    await repo.accepts(OPERATOR, range("<1.2.0"));
    expect(await repo.accepts(EAST, marked("1.1.0"))).toContain("Now holding 1.2.0 while");
    await settled(service, 1);
    expect(receiver.bodies).toMatchObject([{ event: "rollback", writer: "operator", changes: [{ to: "1.1.0" }] }]);
    expect(receiver.bodies[0].message).toMatch(/^operator rolled back .*: narrowed the ImagePolicy apps:cart$/);
    await repo.accepts(OPERATOR, range(">=1.0.0"));
    expect((await receiver.gets("rollback-cleared")).message).not.toContain("put the held value back");
  });

  test("a hold that is about to end is told of, and so is its end", async () => {
    const { service, receiver } = await watched();
    const repo = await Repo.guarded(service, START, { policy: "hold: 12s" });
    await repo.accepts(OPERATOR, cart("1.1.0"), DECLARED);
    expect((await receiver.gets("hold-ending")).changes).toMatchObject([{ from: "1.1.0", to: "1.2.0" }]);
    await receiver.gets("hold-ending-cleared");
    await receiver.gets("rollback-cleared");
    expect(receiver.events).toHaveLength(4);
  });

  test.each([
    ["the defaults", WEST, undefined],
    ["an override's warn mode", OPERATOR, "overrides: [{paths: [cart.yaml], mode: warn}]"],
  ])("a downgrade that went round the hook under %s is unjudged, whatever its date", async (_, who, policy) => {
    const { service, receiver } = await watched();
    const repo = await Repo.guarded(service, START, { policy });
    await repo.commit(who, cart("1.1.0"), { secondsAgo: 30 * 86_400 });
    await repo.bypass();
    await repo.accepts(EAST, search("2.1.0"));
    await settled(service, 2);
    expect(receiver.bodies).toMatchObject([{ event: "unjudged", changes: [{ from: "1.2.0", to: "1.1.0" }] }]);
    await repo.accepts(OPERATOR, cart("1.3.0"));
    await settled(service, 3);
    expect(receiver.events).toEqual(["unjudged", "unjudged-cleared"]);
  });

  test("a downgrade that --on-error accept let through is unjudged", async () => {
    const { service, receiver } = await watched();
    const repo = await Repo.guarded(service, START, { install: ["--on-error", "accept"] });
    await service.kill("SIGTERM");
    await repo.accepts(WEST, cart("1.1.0"));
    await service.boot();
    await repo.accepts(EAST, search("2.1.0"));
    expect((await receiver.gets("unjudged")).writer).toContain("flux-west");
  });

  test("history at install raises nothing, and nor does a downgrade judged in warn mode", async () => {
    const { service, receiver } = await watched();
    const repo = await Repo.create(service);
    await repo.past(OPERATOR, START);
    await repo.past(WEST, search("1.9.0"));
    await repo.commit(OPERATOR, cart("1.1.0"), { ...DECLARED, secondsAgo: 23.5 * 3600 });
    await repo.guard({ policy: "mode: warn" });
    await repo.accepts(WEST, search("1.8.0"));
    await settled(service, 1);
    expect(receiver.events).toEqual([]);
  });
});
