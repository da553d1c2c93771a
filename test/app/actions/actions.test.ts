import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeScript } from "../../support/hook.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, SHIP_PINS, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { watched } from "../alerts/support.ts";
import { operated, post, prod, staging } from "./support.ts";

const { service, receiver } = await watched();
const HOUR = 3_600_000;
const heldOf = async (repo) => (await repo.get("status")).held.items;

describe.concurrent("lock", () => {
  test("stops all but a rollback, in warn mode too, and is shown, notified and listed", async () => {
    const repo = await operated(service, "mode: warn\n");
    expect(await repo.act("lock", "prod")).toBe(
      "oncall locked prod with no end (incident 7). It covers 1 pin, in envs/prod/cart.yaml.\n",
    );
    expect(await repo.refuses("lock", EAST, prod("1.3.0"))).toMatch(/oncall locked prod at .* \(incident 7\)/);
    await repo.refuses("lock", OPERATOR, search("1.0.0", "envs/prod/search.yaml"));
    await repo.accepts(EAST, staging("1.3.0"));
    await repo.accepts(OPERATOR, prod("1.1.0"), DECLARED);
    expect((await repo.cli("status")).stdout).toMatch(
      /\[locked\] .* prod, by oncall at .* until it is unlocked: incident 7/,
    );
    await repo.act("unlock", "envs/prod/");
    await repo.accepts(EAST, prod("1.3.0"));
    expect((await repo.get("status")).locks).toEqual([]);
    const own = () => receiver.bodies.filter((it) => it.repository === repo.name && it.event.includes("lock"));
    await eventually("both are notified", () => own().length === 2);
    expect(
      own()
        .map(({ event, writer }) => `${event} ${writer}`)
        .sort(),
    ).toEqual(["lock oncall", "unlock oncall"]);
  });

  test("on a file covers an entry beside it, and says when a rollback leaves an overlay to its base", async () => {
    const repo = await operated(service);
    const overlay = (folder, resource, tag) => ({
      [`envs/${folder}/kustomization.yaml`]: `resources: [${resource}]\n${tag ? `images: [{name: registry.example/shop/cart, newTag: ${tag}}]\n` : ""}`,
    });
    await repo.accepts(OPERATOR, { ...overlay("prod", "cart.yaml"), ...overlay("edge", "../prod") });
    await repo.act("lock", "envs/prod/cart.yaml");
    await repo.refuses("lock", EAST, overlay("prod", "cart.yaml", "1.9.0"));
    await repo.accepts(EAST, overlay("edge", "../prod", "1.3.0"));
    await repo.act("lock", "envs/edge");
    expect(await repo.accepts(OPERATOR, overlay("edge", "../prod"), DECLARED)).toContain(
      "it follows envs/prod/cart.yaml",
    );
  });

  test("with --for says when a retry will pass, and ends by itself", async () => {
    const repo = await operated(service);
    await repo.act("lock", "cart", "--for", "1h");
    expect(await repo.refuses("lock", EAST, staging("1.3.0"))).toMatch(/A retry will pass in (1h|59m)/);
    expect(await repo.act("lock", "cart", "--for", "1s")).toContain("It replaces the lock that oncall set until");
    await eventually("it ends", async () => (await repo.get("status")).locks.length === 0);
    await repo.accepts(EAST, staging("1.3.0"));
  });

  test("covers every guarded branch, or the one that is named", async () => {
    const repo = await operated(service, "branches: [main, release]\n");
    await repo.pushPasses(OPERATOR, ["HEAD:refs/heads/release"]);
    await repo.act("lock", "prod");
    await repo.refuses("lock", EAST, prod("1.3.0"), { push: ["HEAD:release"] });
    await repo.act("lock", "prod", "--branch", "main");
    expect(await repo.act("unlock", "prod", "--branch", "main")).toContain("Still locked: prod.");
    await repo.act("unlock", "prod");
    await repo.act("lock", "prod", "--branch", "main");
    await repo.accepts(EAST, prod("1.3.0"), { push: ["HEAD:release"] });
    await repo.pushFails("lock", EAST, ["HEAD:main"]);
  });
});

describe.concurrent("hold and unhold", () => {
  test("move the end that pushers and the lists are told, wherever the pin goes, and end the rollback's alert", async () => {
    const repo = await operated(service);
    await repo.accepts(OPERATOR, prod("1.1.0"), DECLARED);
    await eventually("the hold is listed", async () => (await heldOf(repo)).length === 1);
    expect(await repo.act("hold", "cart", "--for", "3d")).toMatch(
      /set the hold against .*1\.2\.0.* on main to last until/,
    );
    expect(await repo.refuses("hold", EAST, prod("1.2.0"))).toMatch(/A retry will pass in (3d|2d 23h)/);
    expect(Date.parse((await heldOf(repo))[0].holds[0].until)).toBeGreaterThan(Date.now() + 71 * HOUR);
    await repo.accepts(OPERATOR, { "envs/prod/cart.yaml": null, ...cart("1.1.0", "envs/live/cart.yaml") });
    await eventually("the move is listed", async () => (await heldOf(repo))[0]?.file === "envs/live/cart.yaml");
    expect(Date.parse((await heldOf(repo))[0].holds[0].until)).toBeGreaterThan(Date.now() + 71 * HOUR);
    await repo.accepts(EAST, staging("1.3.0"));
    await eventually("the watcher has run again", async () => (await repo.list("pins?place=1.3.0")).length === 1);
    expect((await repo.get("status")).alerts.items).toMatchObject([{ event: "rollback" }]);
    await repo.act("unhold", "envs");
    expect(await heldOf(repo)).toEqual([]);
    await eventually("the alert clears", async () => (await repo.get("status")).alerts.items.length === 0);
    await repo.accepts(EAST, cart("1.2.0", "envs/live/cart.yaml"));
  });
});

test("a hold can be moved straight after its rollback, before the host has reported that", async () => {
  const repo = await operated(service);
  await repo.accepts(OPERATOR, prod("1.1.0"), DECLARED);
  const { body } = await post(service, repo.token, "hold", {
    repository: repo.name,
    target: "prod",
    for: "3d",
    reason: "wait",
  });
  expect(body).toMatchObject({ event: "hold" });
});

describe.concurrent("allow", () => {
  test("lets one writer's refused change land once, and is spent only when it lands", async () => {
    const repo = await operated(service, "rollbackBy: [nobody]\n");
    await repo.refuses("downgrade", EAST, prod("1.1.0"));
    expect(await repo.act("allow", await repo.lastRefusal())).toMatch(
      /oncall allowed flux-east to land .*1\.2\.0 -> 1\.1\.0/,
    );
    await repo.refuses("downgrade", WEST, prod("1.1.0"));

    const veto = join(repo.bare, "hooks", "update");
    writeScript(veto, "echo '[veto] no' >&2; exit 1");
    expect(await repo.refuses("veto", EAST, prod("1.1.0"))).toContain("Allowed by oncall: incident 7");
    rmSync(veto);
    expect((await repo.get("status")).allowances).toMatchObject([
      { writer: "flux-east", files: ["envs/prod/cart.yaml"] },
    ]);

    await repo.accepts(EAST, prod("1.1.0"));
    await eventually("it is spent", async () => (await repo.get("status")).allowances.length === 0);
    await repo.refuses("hold", WEST, prod("1.2.0"));
    await repo.act("unhold", "prod");
    await repo.accepts(EAST, prod("1.2.0"));
    await repo.refuses("downgrade", EAST, prod("1.1.0"));
  });

  test("passes a rule about a whole file, once", async () => {
    const repo = await operated(service);
    const broken = { "envs/prod/cart.yaml": 'spec: {image: "x\n' };
    await repo.refuses("unreadable", EAST, broken);
    await repo.act("allow", await repo.lastRefusal());
    await repo.accepts(EAST, broken);
    await repo.accepts(OPERATOR, prod("1.2.0"));
    await repo.refuses("unreadable", EAST, broken);
  });
});

test("production follows staging down, in the hook, the alerts, check and explain alike", async () => {
  const stage = "overrides: [{paths: [envs/prod], after: {paths: [envs/staging], soak: 1h}}]";
  const repo = await operated(
    service,
    `${stage}\nfreeze: [{from: 2999-01-01, until: 2999-01-02, paths: [envs/prod]}]\n`,
  );
  const local = (...args) => highwater([...args, "-C", repo.work]);
  await repo.accepts(OPERATOR, staging("1.1.0"), DECLARED);
  await repo.commit(EAST, prod("1.1.0"));
  expect(await local("check", "origin/main", "HEAD")).toMatchObject({
    status: 0,
    text: expect.stringContaining("This follows"),
  });
  expect(await repo.pushPasses(EAST)).toContain("This follows the rollback of envs/staging/cart.yaml");
  await repo.commit(EAST, prod("1.2.0"));
  expect(await local("check", "origin/main", "HEAD")).toMatchObject({
    status: 1,
    text: expect.stringContaining("[stage]"),
  });
  await repo.pushFails("stage", EAST);
  const { stdout } = await local("explain", "envs/prod");
  expect(stdout).toMatch(/after envs\/staging, soak 1h\s+frozen from 2999-01-01 00:00 UTC until 2999-01-02/);
  expect(stdout).toContain("follows the rollback");
  expect(await repo.list("alerts?state=open&event=rollback")).toHaveLength(2);
});

test("actions survive a restart, a backup and a reread of history", async () => {
  const own = await Service.start();
  const repo = await operated(own);
  await repo.accepts(OPERATOR, staging("1.1.0"), DECLARED);
  await repo.act("unhold", "staging");
  await repo.refuses("downgrade", EAST, prod("1.1.0"));
  await repo.act("allow", await repo.lastRefusal());
  await repo.accepts(EAST, prod("1.1.0"));
  await repo.act("hold", "prod", "--for", "forever");
  await repo.refuses("downgrade", WEST, prod("1.0.0"));
  await repo.act("allow", await repo.lastRefusal());
  await repo.accepts(OPERATOR, search("2.0.0"));
  await repo.act("lock", "search");

  await repo.accepts(OPERATOR, { ".highwater.yaml": SHIP_PINS });
  await highwater(["sync", repo.bare]);
  await eventually("history is read again", () => own.log.includes("read the history again"));
  const copy = join(scratch("backup"), "data");
  expect((await highwater(["backup", copy, "--data", own.data])).status).toBe(0);
  await own.kill();
  own.data = copy;
  await own.boot();

  await repo.refuses("lock", EAST, search("2.1.0"));
  expect(await repo.refuses("hold", EAST, prod("1.2.0"))).not.toContain("A retry will pass");
  await repo.accepts(EAST, staging("1.2.0"));
  await repo.accepts(WEST, prod("1.0.0"));
});

test("the audit list has what people did, and the log calls a rollback one", async () => {
  const repo = await operated(service);
  await repo.act("lock", "prod");
  await repo.accepts(OPERATOR, prod("1.1.0"), DECLARED);
  await repo.act("unlock", "prod");
  await repo.accepts(OPERATOR, prod("1.2.0"));
  await repo.accepts(OPERATOR, { ".highwater.yaml": "mode: warn\n" });
  await repo.accepts(OPERATOR, staging("1.1.0"));
  await highwater(["token", "--data", service.data, "--revoke", await service.token("--repository", repo.name)]);
  const entries = await eventually("all is listed", async () => {
    const listed = await repo.list("audit");
    return listed.length === 10 && listed.reverse();
  });
  expect(entries.map(({ event }) => event).join(" ")).toBe(
    "token-made token-made lock rollback unlock hold-ended policy rollback token-made token-revoked",
  );
  expect(entries[3]).toMatchObject({
    by: "operator",
    reason: "it crashes",
    branch: "main",
    commit: expect.any(String),
  });
  const direct = await highwater(["log", "--audit", "--repository", repo.name, "--data", service.data, "-n", "8"]);
  expect(direct.stdout).toMatch(/oncall locked prod .*incident 7.*\nThere are older ones/);
  expect((await repo.cli("log")).stdout.match(/accepted, rollback/g)).toHaveLength(1);
});

describe("bad input", async () => {
  const repo = await operated(service, "ignore: [envs/staging]\n");
  const other = await operated(service);
  await other.refuses("downgrade", EAST, prod("1.1.0"));
  const refusal = await other.lastRefusal();
  const lock = { repository: repo.name, target: "prod", reason: "incident" };

  test.each([
    [["lock", "envs/prod/cart.yml"], 'No pin matches "envs/prod/cart.yml". Did you mean envs/prod/cart.yaml?'],
    [["lock", "staging"], "except in files that the policy ignores"],
    [["lock", "prod", "--branch", "mian"], '"mian" is no guarded branch. Those are: main.'],
    [["lock", "prod", "--for", "0"], "Give a duration"],
    [["unlock", "prod"], 'There is no lock on "prod". Nothing is locked.'],
    [["hold", "prod"], "--for"],
    [["hold", "prod", "--for", "1d"], '"prod" has no hold in force. Only a rollback sets one.'],
    [["unhold", "prod"], '"prod" has no hold in force.'],
    [["allow", "nothing"], 'Found no decision "nothing"'],
    [["allow", refusal], "that you may not act in"],
  ])("%j names its cause", async (args, cause) => {
    expect(await repo.tryTo(...args)).toMatchObject({ status: 2, text: expect.stringContaining(cause) });
  });

  test.each([
    ["a viewer", ["--role", "viewer"], 403],
    ["a hook", ["--repository", repo.name], 403],
    ["another repository's operator", ["--role", "operator", "--repository", other.name], 404],
    ["another host's admin", ["--role", "admin", "--host", "elsewhere"], 404],
  ])("%s cannot act", async (_, claims, status) => {
    const token = await service.token(...claims);
    for (const action of ["lock", "unlock", "unhold"])
      expect((await post(service, token, action, lock)).status).toBe(status);
    expect((await repo.get("status")).locks).toEqual([]);
  });

  test.each([{ reason: " " }, { reason: "two\nlines" }, { target: undefined }, { for: "soon" }, { until: "1h" }])(
    "%j is no valid body",
    async (fields) => {
      const { status, body } = await post(service, repo.token, "lock", { ...lock, ...fields });
      expect([status, body.error]).toEqual([400, expect.stringContaining(Object.keys(fields)[0])]);
    },
  );

  test("a lock ends as a whole, no allowance passes it, and an accepted push needs none", async () => {
    await other.act("lock", "envs");
    expect((await other.tryTo("unlock", "prod")).text).toContain("A lock ends as a whole. These are locked: envs.");
    await other.refuses("lock", EAST, prod("1.3.0"));
    expect((await other.tryTo("allow", await other.lastRefusal())).text).toContain("No allowance passes a lock");
    await other.accepts(EAST, { "README.md": "Fleet\n" });
    expect((await other.tryTo("allow", (await other.list("decisions"))[0].id)).text).toContain("nothing to allow");
  });

  test("a request that is sent again with its key does nothing more", async () => {
    const send = (action) => post(service, repo.token, action, { ...lock, key: "once" });
    for (const action of ["lock", "unlock"]) {
      const [first, ...again] = await Promise.all([1, 2, 3].map(() => send(action)));
      expect([first.status, ...again]).toEqual([200, first, first]);
    }
    await send("lock");
    expect((await repo.get("status")).locks).toEqual([]);
  });

  test("--data acts as the user who runs it, and a token with no user goes by its id", async () => {
    const args = ["prod", "--repository", repo.name, "--reason", "a test", "--url", service.url];
    expect((await highwater(["lock", ...args, "--data", service.data], { env: { USER: "deploy" } })).text).toMatch(
      /^deploy on \S+ locked/,
    );
    const token = await service.token("--role", "admin");
    expect((await highwater(["unlock", ...args, "--token", token])).text).toMatch(/^admin token [0-9a-f]{8} unlocked/);
  });
});
