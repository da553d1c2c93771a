import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeScript } from "../../support/hook.ts";
import { cart, DECLARED, manifest, OPERATOR, pushedBy, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { api, EAST, INTAKE, landing, onSide, SALVAGE, settled, shop, WEST, waitFor } from "./support.ts";

const service = await Service.start();

describe.concurrent("salvage", () => {
  test("lands the upgrades of a refused push, says so, and starts no window", async () => {
    const repo = await landing(service, shop({ cart: "1.2.0", search: "2.0.0", mail: "abc1234" }), SALVAGE);
    const files = { ...shop({ cart: "1.1.0", search: "2.1.0", mail: "bcd2345" }), "notes.txt": "not a pin\n" };
    expect(await repo.refuses("downgrade", WEST, files)).toMatch(/Salvaged.*search 2\.0\.0 -> 2\.1\.0/);
    await waitFor(repo, "shop.yaml", "2.1.0");
    expect(`${await repo.landed("shop.yaml")}\n`).toBe(manifest({ cart: "1.2.0", search: "2.1.0", mail: "bcd2345" }));
    expect(await repo.bareGit("show", "--name-only", "--format=", "main")).toBe("shop.yaml");
    const message = await repo.bareGit("log", "-1", "--format=%B");
    expect(message).toMatch(/Landed:\n.*search 2\.0\.0 -> 2\.1\.0, for flux-west/);
    expect(message).toMatch(/Left out:\n.*cart 1\.2\.0 -> 1\.1\.0.*\[downgrade\]/);
    await repo.reset();
    await repo.accepts(EAST, shop({ cart: "1.2.0", search: "2.2.0", mail: "bcd2345" }));
    // The change counts as flux-west's, so going back is automation's flap.
    await repo.refuses("flap", EAST, shop({ cart: "1.2.0", search: "2.2.0", mail: "abc1234" }));
  });

  test("acts on the pusher's word, never the author's", async () => {
    const repo = await landing(service, shop({ cart: "1.2.0", search: "2.0.0" }), SALVAGE);
    for (const pusher of ["guest", undefined]) {
      const said = await repo.refuses("downgrade", pushedBy(WEST, pusher), shop({ cart: "1.1.0", search: "6.0.0" }));
      expect(said).toContain("Held up with it");
    }
    await repo.refuses("downgrade", WEST, shop({ cart: "1.1.0", search: "2.1.0" }));
    await waitFor(repo, "shop.yaml", "2.1.0");
    expect(await repo.bareGit("log", "-p")).not.toContain("6.0.0");
  });

  test("leaves out a new registry, a declared rollback, and all of a marker of which a part was refused", async () => {
    const marker = '# {"$imagepolicy": "apps:pay:tag"}';
    const file = ({ registry = "a.example", mail, pay, worker, search }) => ({
      "values.yaml": `image: ${registry}/mail:${mail}\npay: ${pay} ${marker}\nworker: ${worker} ${marker}\nsearchImage: a.example/search:${search}\n`,
    });
    const start = { ...file({ mail: "1.0.0", pay: "1.0.0", worker: "3.0.0", search: "1.0.0" }), ...cart("2.0.0") };
    const repo = await landing(service, start, SALVAGE);
    await repo.commit(WEST, cart("1.0.0"), DECLARED);
    const wanted = { registry: "b.example", mail: "1.1.0", pay: "2.0.0", worker: "2.0.0", search: "1.1.0" };
    expect((await repo.refuses("downgrade", WEST, file(wanted))).match(/Salvaged/g)).toHaveLength(1);
    await waitFor(repo, "values.yaml", "search:1.1.0");
    const expected = file({ mail: "1.0.0", pay: "1.0.0", worker: "3.0.0", search: "1.1.0" });
    expect(`${await repo.landed("values.yaml")}\n`).toBe(expected["values.yaml"]);
    expect(await repo.landed("cart.yaml")).toContain("2.0.0");
    expect(await repo.bareGit("log", "-1", "--format=%B")).toContain("name or registry");
  });

  test.each([
    ["a line", () => DECLARED.message],
    ["a subject", () => "Roll back the cart"],
    ["a revert", (id) => `Update\n\nThis reverts commit ${id}.`],
  ])("leaves out a change between hashes that %s declares", async (_, messageFor) => {
    const start = { ...cart("aaa1111"), ...shop({ mail: "1.1.0", pay: "1.0.0" }) };
    const repo = await landing(service, start, `${SALVAGE}flap: off\n`);
    await repo.accepts(OPERATOR, cart("bbb2222"));
    await repo.commit(WEST, cart("aaa1111"), { message: messageFor(await repo.git(["rev-parse", "HEAD"])) });
    expect(await repo.refuses("downgrade", WEST, shop({ mail: "1.0.0", pay: "1.1.0" }))).not.toMatch(/Salvaged.*cart/);
    await waitFor(repo, "shop.yaml", "pay:1.1.0");
    expect(await repo.landed("cart.yaml")).toContain("bbb2222");
    expect(await repo.bareGit("log", "-1", "--format=%B")).toMatch(/cart .*declared rollback/);
  });

  test("takes nothing from a push that the push option declares", async () => {
    const repo = await landing(service, { ...cart("aaa1111"), ...search("2.0.0") }, `${SALVAGE}rollbackBy: [oncall]\n`);
    await repo.bareGit("config", "receive.advertisePushOptions", "true");
    const push = ["-o", "rollback=it crashes", "HEAD"];
    const said = await repo.refuses("downgrade", WEST, { ...cart("bbb2222"), ...search("1.0.0") }, { push });
    expect(said).not.toContain("Salvaged");
    await settled(repo);
    expect(await repo.landed("cart.yaml")).toContain("aaa1111");
  });

  test("names a change that it cannot edit safely", async () => {
    const file = (tag, other) => ({
      "values.yaml": `image: "shop/mail:\\x31.${tag}"\nsearchImage: shop/search:${other}\n`,
    });
    const repo = await landing(service, { ...file("0.0", "1.0.0"), ...cart("2.0.0") }, SALVAGE);
    await repo.refuses("downgrade", WEST, { ...file("1.0", "1.1.0"), ...cart("1.0.0") });
    await waitFor(repo, "values.yaml", "search:1.1.0");
    expect(await repo.bareGit("log", "-1", "--format=%B")).toMatch(/shop\/mail.*cannot be edited safely/);
  });

  test("judges again when the target moves under it, and never forces", async () => {
    const repo = await landing(service, { ...cart("1.2.0"), ...search("2.0.0"), ...shop({ mail: "1.0.0" }) }, SALVAGE);
    const rival = await repo.commit(OPERATOR, search("3.0.0"));
    await repo.pushPasses(OPERATOR, ["HEAD:refs/heads/rival"]);
    await repo.reset();
    // Moves main once, just as the service's push is about to take the lock.
    const move = `[ -e moved ] || { : >moved; git update-ref refs/heads/main ${rival}; }`;
    writeScript(join(repo.bare, "hooks/update"), move);
    await repo.refuses("downgrade", WEST, { ...cart("1.1.0"), ...search("2.1.0"), ...shop({ mail: "1.1.0" }) });
    await waitFor(repo, "shop.yaml", "1.1.0");
    expect(await repo.landed("search.yaml")).toContain("3.0.0");
    expect(await repo.bareGit("rev-parse", "main^")).toBe(rival);
  });

  test("tells of a push that keeps failing, and lands once it works", async ({ expect }) => {
    const repo = await landing(service, { ...cart("1.2.0"), ...search("2.0.0") }, SALVAGE);
    const veto = join(repo.bare, "hooks/update");
    writeScript(veto, "echo the branch is frozen; exit 1");
    await repo.refuses("downgrade", WEST, { ...cart("1.1.0"), ...search("2.1.0") });
    const open = async () => (await api(repo, "alerts?state=open&event=landing-failed")).items;
    await expect.poll(open, { timeout: 60_000 }).toMatchObject([{ text: expect.stringContaining("frozen") }]);
    rmSync(veto);
    await waitFor(repo, "search.yaml", "2.1.0");
    await expect.poll(open, { timeout: 30_000 }).toEqual([]);
  });
});

describe.concurrent("intake", () => {
  test("lands one commit with the highest of each pin, and takes nothing from other pushers", async () => {
    const repo = await landing(service, { ...cart("1.0.0"), ...search("1.0.0") }, INTAKE("8s"));
    const start = await repo.bareGit("rev-parse", "main");
    await onSide(repo, "intake/east", EAST, cart("1.2.0"));
    await onSide(repo, "intake/west", WEST, { ...cart("1.1.0"), ...search("1.1.0") });
    expect(await onSide(repo, "intake/guest", pushedBy(WEST, "guest"), cart("6.0.0"))).toContain("lands nowhere");
    await waitFor(repo, "search.yaml", "1.1.0");
    await settled(repo);
    expect(await repo.landed("cart.yaml")).toContain("1.2.0");
    expect(await repo.bareGit("rev-list", "--count", `${start}..main`)).toBe("1");
  });

  test("what another pusher slipped onto the branch does not land with the next push", async () => {
    const repo = await landing(service, { ...cart("1.0.0"), ...search("1.0.0") }, INTAKE("1s"));
    await onSide(repo, "intake/east", pushedBy(EAST, "guest"), cart("6.0.0"));
    await onSide(repo, "intake/east", EAST, search("1.1.0"));
    await waitFor(repo, "search.yaml", "1.1.0");
    expect(await repo.landed("cart.yaml")).toContain("1.0.0");
  });

  test("a branch that has fallen behind brings nothing back, and goes on working after a move", async () => {
    const repo = await landing(service, { ...cart("abc1234"), ...search("1.0.0") }, `${INTAKE("1s")}flap: off\n`);
    await onSide(repo, "intake/east", EAST, cart("bcd2345"));
    await waitFor(repo, "cart.yaml", "bcd2345");
    await repo.reset();
    await repo.accepts(OPERATOR, { ...cart("cde3456"), "search.yaml": null, ...search("1.0.0", "apps/search.yaml") });
    await onSide(repo, "intake/east", EAST, search("1.1.0"));
    await waitFor(repo, "apps/search.yaml", "1.1.0");
    expect(await repo.landed("cart.yaml")).toContain("cde3456");
  });

  test("a branch that is rebuilt from the target offers only its own changes", async () => {
    const repo = await landing(service, { ...cart("1.0.0"), ...search("1.0.0") }, INTAKE("1s"));
    await onSide(repo, "intake/east", EAST, cart("1.1.0"));
    await waitFor(repo, "cart.yaml", "1.1.0");
    await repo.reset();
    await repo.accepts(EAST, search("1.1.0"), { push: ["+HEAD:refs/heads/intake/east"] });
    await waitFor(repo, "search.yaml", "1.1.0");
  });

  test("leaves out a push that the push option declares", async () => {
    const repo = await landing(service, { ...cart("aaa1111"), ...search("1.0.0") }, INTAKE("1s"));
    await repo.bareGit("config", "receive.advertisePushOptions", "true");
    await repo.accepts(EAST, cart("bbb2222"), { push: ["-o", "rollback=it crashes", "HEAD:refs/heads/intake/east"] });
    await repo.accepts(EAST, search("1.1.0"), { push: ["HEAD:refs/heads/intake/east"] });
    await waitFor(repo, "search.yaml", "1.1.0");
    expect(await repo.landed("cart.yaml")).toContain("aaa1111");
  });

  test("waits out a window, since the writer will not offer the change again", async () => {
    const repo = await landing(service, cart("1.0.0"), `${INTAKE("1s")}window: 6s\n`);
    await repo.accepts(WEST, cart("1.1.0"));
    await onSide(repo, "intake/east", EAST, cart("1.2.0"));
    await waitFor(repo, "cart.yaml", "1.2.0");
    const { items } = await api(repo, "decisions");
    expect(items.map(({ verdict }) => verdict)).toEqual(["accept", "accept"]);
    expect(Date.parse(items[0].time) - Date.parse(items[1].time)).toBeGreaterThan(5900);
  });

  test("a batch survives a crash, and so does a push during the outage", async ({ expect }) => {
    const own = await Service.start();
    const repo = await landing(own, { ...cart("1.0.0"), ...search("1.0.0") }, INTAKE("8s"));
    await onSide(repo, "intake/east", EAST, cart("1.1.0"));
    await expect.poll(async () => (await api(repo, "waiting")).items, { timeout: 30_000 }).toHaveLength(1);
    await own.kill();
    await onSide(repo, "intake/west", WEST, search("1.1.0"));
    await own.boot();
    await waitFor(repo, "cart.yaml", "1.1.0");
    await waitFor(repo, "search.yaml", "1.1.0");
    await settled(repo);
    expect((await repo.bareGit("log", "--format=%B")).match(/cart 1\.0\.0 -> 1\.1\.0/g)).toHaveLength(1);
  });
});
