// Repositories that also have the hook.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { INTAKE, onSide, SALVAGE, waitFor } from "../../app/autocommit/support.ts";
import { ADMIN } from "../../support/gitea.ts";
import { eventually, highwater, run, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, search, WEST } from "../../support/repo.ts";
import { ACCOUNT, type Fleet, GUEST, SECRET, World } from "./support.ts";

let world: World;
let older: Fleet;
let olderNames: string[];

beforeAll(async () => {
  world = await World.start({ withForge: false });
  older = await world.fleet({ hook: true });
  await older.repo.accepts(OPERATOR, cart("1.1.0"), DECLARED);
  olderNames = await older.names();
  await world.act("lock", "search.yaml", "--repository", olderNames[0]);
  await world.restart([...world.flags, "--gitea-webhook-secret", SECRET]);
});

const refusedBy = (rule) => ({ status: 409, text: expect.stringContaining(`[${rule}]`) });

async function passes(command) {
  const { status, text } = await command;
  expect(status, text).toBe(0);
  return text;
}

/** Locks a pin while only its pull requests are checked, installs the hook, and expects it to know the lock. */
async function expectLedgerKept(install) {
  const fleet = await world.fleet();
  const pull = await fleet.pull(EAST, search("2.1.0"));
  await fleet.becomes(pull, "success");
  const names = await fleet.names();
  await world.act("lock", "search.yaml", "--repository", names[0]);
  await passes(install(fleet.repo));
  await eventually("the hook is found", () =>
    world.service.log.split("\n").some((line) => line.includes(`"${names[0]}"`) && line.includes("now shares")),
  );
  await fleet.repo.refuses("lock", OPERATOR, search("2.2.0"));
  await fleet.repo.accepts(OPERATOR, cart("1.1.0"), DECLARED);
  const held = await fleet.pull(EAST, cart("1.2.0"));
  expect((await fleet.becomes(held, "failure")).description).toContain("hold");
  expect(await fleet.names()).toEqual(names);
  expect((await fleet.decisions()).filter(({ source }) => source === "landed")).toEqual([]);
  expect(await passes(highwater(["doctor", fleet.repo.bare]))).toContain("0 failures");
}

describe.concurrent("with a token of its own", { timeout: 240_000 }, () => {
  test("a hook from before the forge keeps its name, holds and locks", async () => {
    const pull = await older.pull(EAST, { ...cart("1.2.0"), ...search("2.1.0") });
    expect((await older.becomes(pull, "failure")).description).toMatch(/hold.*lock|lock.*hold/);
    expect(await older.names()).toEqual(olderNames);
    expect(await older.repo.bareGit("branch", "--format=%(refname:short)")).toBe(`${pull.branch}\nmain`);
    expect(await passes(highwater(["doctor", "--gitea", older.repo.path, ...world.flags]))).toContain(
      "The hook judges",
    );
  });

  test("a hook that comes later goes on with the ledger", () => expectLedgerKept((repo) => repo.install()));

  test("the hook stops the second of two green pull requests that race for one pin", async () => {
    const fleet = await world.fleet({ hook: true });
    const [first, second] = await fleet.rivals();
    for (const pull of [first, second]) await fleet.becomes(pull, "success");
    // Its new status never arrives, as if the merge had come first.
    world.api.isLost = ({ url }) => url.endsWith(`/statuses/${second.head}`);
    expect(await fleet.merge(first)).toMatchObject({ status: 200 });
    expect(await fleet.merge(second)).toMatchObject(refusedBy("downgrade"));
    expect(await fleet.status(second)).toMatchObject({ status: "success" });
    world.api.isLost = () => false;
  });

  test.each([
    ["merge", "this"],
    ["squash", "this"],
    ["rebase", "this"],
    ["fast-forward-only", "the released"],
    ["squash", "the released"],
  ])("by %s, %s hook lands what the label made green, and refuses what is red", async (style, version) => {
    const fleet = await world.fleet({ hook: true, protection: false });
    if (version !== "this") {
      // Version 0.1 sends none of these.
      const hook = join(fleet.repo.bare, "hooks/pre-receive.d/highwater");
      writeFileSync(hook, readFileSync(hook, "utf8").replace(/field (scope|merged|pull) .*/g, ":"));
    }
    const pull = await fleet.pull(GUEST, cart("1.1.0"));
    // Its trailer would count, if the merge were taken for the work of whoever merges it.
    const red = await (version === "this"
      ? fleet.pull(GUEST, cart("1.1.0"), DECLARED)
      : fleet.pull(GUEST, cart("1.0.0")));
    await fleet.label(pull);
    await fleet.becomes(pull, "success");
    await fleet.becomes(red, "failure");
    expect(await fleet.merge(red, style, ADMIN)).toMatchObject(refusedBy("downgrade"));
    expect((await fleet.says(pull, "If it lands")).body).toMatch(/added by operator\\?\. If it lands/);
    expect(await fleet.merge(pull, style)).toMatchObject({ status: 200 });
    const { url, data } = world.service;
    const log = await passes(highwater(["log", "--repository", fleet.repo.path, "--url", url, "--data", data]));
    expect(log).toMatch(new RegExp(`accepted, rollback {2}.*\\n[^]*accepted, rollback, check of #${pull.number} `));
    await (await fleet.clone(EAST)).refuses("hold", EAST, cart("1.2.0"));
  });

  test.each([
    ["a branch that it may push to", { enable_push: true }, {}],
    ["a branch that takes only squashes", {}, { allow_fast_forward_only_merge: false, allow_rebase: false }],
  ])("intake lands with no push URL, on %s", async (_, protection, styles) => {
    const fleet = await world.fleet({ hook: true, policy: INTAKE("1s"), protection });
    const squash = { has_pull_requests: true, allow_merge_commits: false, allow_rebase_explicit: false };
    await fleet.api("PATCH", "", { ...squash, allow_squash_merge: true, default_merge_style: "squash", ...styles });
    await fleet.becomes(await fleet.pull(GUEST, { "README.md": "hello" }), "success");
    expect(await onSide(await fleet.clone(EAST), "intake/east", EAST, cart("1.4.0"))).not.toContain("push URL");
    await waitFor(fleet.repo, "cart.yaml", "1.4.0");
    const query = `?repository=${encodeURIComponent((await fleet.names())[0])}`;
    const [batch] = await eventually("it is recorded", async () =>
      [await world.read(`landings${query}`)].find((it) => it.length),
    );
    expect(batch).toMatchObject({ commit: await fleet.repo.bareGit("rev-parse", "main"), landed: [{ to: "1.4.0" }] });
    expect(await passes(highwater(["doctor", fleet.repo.bare]))).toContain("through its account on the forge");
  });

  test("a refused push is salvaged with no push URL", async () => {
    const fleet = await world.fleet({ hook: true, policy: SALVAGE });
    await fleet.becomes(await fleet.pull(GUEST, { "README.md": "hello" }), "success");
    const west = await fleet.clone(WEST);
    expect(await west.refuses("downgrade", WEST, { ...cart("1.1.0"), ...search("2.1.0") })).toContain("Salvaged");
    await waitFor(fleet.repo, "search.yaml", "2.1.0");
  });

  test("once the hook is uninstalled, pushes are judged afterwards, on the same ledger", async () => {
    const fleet = await world.fleet({ hook: true });
    const pull = await fleet.pull(EAST, search("2.1.0"));
    await fleet.becomes(pull, "success");
    const names = await fleet.names();
    await passes(highwater(["uninstall", fleet.repo.bare]));
    await fleet.repo.accepts(OPERATOR, cart("1.0.0"));
    await fleet.becomes({ head: await fleet.repo.bareGit("rev-parse", "main") }, "failure");
    const open = () => world.read(`alerts?state=open&event=unguarded&repository=${fleet.repo.path}`);
    const alert = await eventually("it is told", async () => (await open())[0]);
    expect(alert.text).toMatch(/^Only its pull requests are checked.*uninstalled/);
    expect((await world.read("repositories")).find(({ name }) => name === names[0]).guarded).toBe(true);
    await world.act("lock", "search.yaml", "--repository", names[0]);
    await fleet.becomes(pull, "failure");
    expect(await fleet.names()).toEqual(names);
  });

  test("a hook elsewhere with the same id, name and history is not taken for the repository's", async () => {
    const fleet = await world.fleet();
    await fleet.api("DELETE", `/collaborators/${ACCOUNT}`);
    const copy = join(scratch("other-server"), `${fleet.repo.path}.git`);
    await passes(run("git", ["clone", "--bare", world.gitea.remote(fleet.repo.path), copy]));
    const { url, data } = world.service;
    await passes(highwater(["install", copy, "--name", "elsewhere", "--url", url, "--data", data]));
    const { id } = await fleet.api("GET", "");
    await passes(run("sh", [join(copy, "hooks/pre-receive"), "sync", String(id), fleet.repo.path], { cwd: copy }));
    await world.act("lock", "search.yaml", "--repository", "elsewhere");
    await fleet.api("PUT", `/collaborators/${ACCOUNT}`, { permission: "write" });

    await fleet.becomes(await fleet.pull(EAST, search("2.1.0")), "success");
    expect(await fleet.names()).toEqual([`@gitea:api/${fleet.repo.path}`]);
    expect(await world.read("decisions?repository=elsewhere")).toEqual([]);
  });
});

describe('server-wide, under the name "gitea"', () => {
  test("a hook that comes later goes on with the ledger", () => {
    const settings = ["--url", world.service.url, "--data", world.service.data, "--deadline", "30s"];
    return expectLedgerKept(() => highwater(["install", world.gitea.root, "--all", "--name", "gitea", ...settings]));
  });

  test("a new repository has the hook's name, also after a rename", async () => {
    const fleet = await world.fleet();
    const pull = await fleet.pull(GUEST, cart("1.1.0"));
    await fleet.becomes(pull, "failure");
    expect(await fleet.names()).toEqual([`@gitea/${fleet.repo.path}`]);
    const before = await world.read("repositories");
    await fleet.api("PATCH", "", { name: "renamed" });
    fleet.path = `/repos/${ADMIN}/renamed`;
    await fleet.label(pull);
    await fleet.becomes(pull, "success");
    expect(await fleet.merge(pull)).toMatchObject({ status: 200 });
    expect(await world.read("repositories")).toHaveLength(before.length);
  });
});
