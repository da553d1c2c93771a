import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask } from "../../server/web/support.ts";
import { writeScript } from "../../support/hook.ts";
import { eventually, highwater, run } from "../../support/process.ts";
import { cart, OPERATOR, pushedBy, Repo, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { metric } from "../alerts/support.ts";
import { api, EAST, INTAKE, landing, onSide, SALVAGE, settled, WEST, waitFor } from "./support.ts";

const START = { ...cart("1.2.0"), ...search("2.0.0") };
const STALE = { ...cart("1.1.0"), ...search("2.1.0") };

/** Gives the words of a page, without its markup. */
async function reader(service) {
  const token = await service.token("--role", "viewer");
  return async (path) => (await ask(service.url + path, { token })).text.replace(/<[^>]*>/g, " ").replace(/\s+/g, " ");
}

const cli = async ({ data }, ...args) => (await highwater([...args, "--data", data])).stdout;

async function doctor(repo) {
  const { status, stdout } = await highwater(["doctor", repo.bare, "--format", "json"]);
  return { status, checks: JSON.parse(stdout).repositories[0].checks.filter((it) => it.check === "landing") };
}

test.concurrent("a salvaged change is shown as landed, and nowhere as held up", async () => {
  const service = await Service.start();
  const [repo, page] = [await landing(service, START, SALVAGE), await reader(service)];
  const said = await repo.refuses("downgrade", WEST, STALE);
  expect(said).toContain("Salvaged, in a commit of its own: registry.example/shop/search 2.0.0 -> 2.1.0");
  await waitFor(repo, "search.yaml", "2.1.0");
  await settled(repo);
  const [{ id }] = (await api(repo, "decisions?verdict=refuse")).items;
  const shown = [said, await page(`/decisions/${id}`), await page("/decisions")];
  for (const text of [...shown, await cli(service, "log"), await cli(service, "log", id)]) {
    expect(text).toMatch(/salvaged/i);
    expect(text).not.toMatch(/held up/i);
  }
  for (const path of ["/", "/landings"]) {
    expect(await page(path)).toMatch(/Landed in part.*2\.0\.0 → 2\.1\.0.*for flux-west.*Left out.*cart.*\[downgrade\]/);
  }
  expect(await page("/landings?repository=other")).toContain("No such repository");
  expect(await metric(service, 'changes_total{outcome="held_up"}')).toBe(0);
  expect(await metric(service, 'landing_changes_total{way="salvage",outcome="landed"}')).toBe(1);
  await repo.reset();
  await repo.accepts(EAST, cart("1.3.0"));
  expect((await doctor(repo)).checks).toMatchObject([{ status: "ok" }]);
});

test.concurrent("a batch is shown while it waits, all of it due with its first push", async () => {
  const service = await Service.start();
  const [repo, page] = [await landing(service, START, INTAKE("1h")), await reader(service)];
  await onSide(repo, "intake/east", EAST, cart("1.3.0"));
  await onSide(repo, "intake/west", WEST, search("2.2.0"));
  const [last, first] = await eventually("both wait", async () => {
    const { items } = await api(repo, "waiting");
    return items.length === 2 && items;
  });
  expect(Date.parse(last.due)).toBe(Date.parse(first.time) + 3_600_000);
  expect(await page("/")).toMatch(/Waiting to land.*2\.0\.0 → 2\.2\.0.*flux-west intake from intake\/west.*1\.3\.0/);
  for (const source of [[], ["--url", service.url]]) {
    expect(await cli(service, "status", ...source)).toMatch(
      /Waiting to land\n.*2\.0\.0 -> 2\.2\.0, for flux-west, due/,
    );
  }
  expect(await metric(service, 'landing_waiting_changes{way="intake",state="scheduled"}')).toBe(2);
  expect(await repo.refuses("downgrade", WEST, cart("1.1.0"))).toMatch(
    /Waiting in a batch, due in .*1\.2\.0 -> 1\.3\.0/,
  );
});

test.concurrent("with no push URL, the pusher, the page and doctor say so", async () => {
  const service = await Service.start();
  const [repo, page] = [await Repo.guarded(service, START, { policy: SALVAGE + INTAKE("1s") }), await reader(service)];
  expect(await repo.refuses("downgrade", WEST, STALE)).toMatch(/Held up with it.*Nothing is salvaged.*--push-url/s);
  expect(await onSide(repo, "intake/east", EAST, cart("1.3.0"))).toContain("no push URL");
  await eventually("the page says so", async () => (await page("/")).includes("no-push-url"));
  expect(await page("/")).not.toContain("· ·");
  expect(await doctor(repo)).toMatchObject({
    status: 1,
    checks: [
      { status: "fail", fix: expect.stringContaining("--push-url") },
      { status: "warn", message: expect.stringContaining("only for named pushers") },
    ],
  });
});

test.concurrent("doctor fails while landing does, and the hook learns neither the URL nor git's words", async () => {
  const service = await Service.start({ args: ["--stuck-after", "1s"] });
  const [repo, page] = [await landing(service, START, SALVAGE), await reader(service)];
  writeScript(join(repo.bare, "hooks/update"), "echo the branch is frozen; exit 1");
  const stuck = await eventually("the writer is stuck", async () => {
    await repo.refuses("downgrade", WEST, STALE);
    return (await api(repo, "alerts?event=stuck")).items[0];
  });
  expect(stuck).toMatchObject({
    heldUp: [{ to: "2.1.0", salvaged: true }],
    text: expect.stringMatching(/\[downgrade\].* Not yet salvaged: .*2\.1\.0/),
  });
  await eventually("the page says so", async () => /landing-failed.*frozen.*Waiting to land/.test(await page("/")), 60);
  expect(await metric(service, 'landing_waiting_changes{way="salvage",state="due"}')).toBeGreaterThan(0);
  const { status, checks } = await doctor(repo);
  expect([status, checks[0]]).toMatchObject([1, { status: "fail", fix: expect.stringContaining("highwater status") }]);
  const { stdout } = await run(join(repo.bare, "hooks/pre-receive"), ["doctor"], { cwd: repo.bare });
  expect(JSON.parse(stdout).landing).toEqual({ canPush: true, isFailing: true });
  expect(stdout).not.toContain(repo.bare);
});

test.concurrent("while salvage fails, its change waits once, and nothing calls it salvaged until it lands", async () => {
  const service = await Service.start({ args: ["--stuck-after", "6s"] });
  const [repo, page] = [await landing(service, START, SALVAGE), await reader(service)];
  writeScript(join(repo.bare, "hooks/update"), "exit 1");
  let said = "";
  const { decision } = await eventually("the writer is stuck", async () => {
    said = await repo.refuses("downgrade", WEST, STALE);
    return (await api(repo, "alerts?event=stuck")).items[0];
  });
  expect((await api(repo, "waiting")).items).toMatchObject([{ changes: [{ to: "2.1.0" }] }]);
  expect(await metric(service, 'landing_waiting_changes{way="salvage",state="due"}')).toBe(1);
  expect(said).toMatch(/Still waiting for that commit, after \d+s: \S+search 2\.0\.0 -> 2\.1\.0/);
  expect(await page("/")).toMatch(/Keeps asking for [^A-Z]*Not yet salvaged \S+search 2\.0\.0 → 2\.1\.0/);
  expect(await page("/decisions?writer=highwater-bot")).toContain("Accepted not seen to land");
  const shown = () =>
    Promise.all([
      page(`/decisions/${decision}`),
      page("/decisions"),
      cli(service, "log"),
      cli(service, "log", decision),
    ]);
  for (const text of await shown()) expect(text.match(/(not yet )?salvaged/gi).join()).toMatch(/^not yet salvaged$/i);

  rmSync(join(repo.bare, "hooks/update"));
  // One more try, as Flux would make, ends the service's back-off.
  await repo.refuses("downgrade", WEST, STALE);
  await waitFor(repo, "search.yaml", "2.1.0");
  await settled(repo);
  for (const text of await shown()) expect(text.match(/(not yet )?salvaged/gi).join()).toMatch(/^salvaged$/i);
});

test.concurrent("a change that salvage took and then left out is shown as held up", async () => {
  const service = await Service.start();
  const [repo, page] = [await landing(service, START, SALVAGE), await reader(service)];
  writeScript(join(repo.bare, "hooks/update"), 'test "$HIGHWATER_PUSHER" = operator');
  await repo.refuses("downgrade", WEST, STALE);
  await repo.accepts(pushedBy(OPERATOR, "operator"), { ".highwater.yaml": "salvage: [other]\n" });
  await settled(repo);
  const [{ id, heldUp }] = (await api(repo, "decisions?verdict=refuse")).items;
  expect(heldUp).toMatchObject([{ salvage: "left-out" }]);
  expect(await page(`/decisions/${id}`)).toMatch(/Held up with it \S+search.*left out/);
  expect(await page("/landings")).toMatch(/Left out \S+search.*The policy no longer names/);
});

test.concurrent("an intake change that only waits says why, is not left out, and its writer is listed", async () => {
  const service = await Service.start();
  const [repo, page] = [await landing(service, START, `${INTAKE("1s")}window: 1h\n`), await reader(service)];
  await repo.accepts(EAST, cart("1.3.0"));
  await onSide(repo, "intake/west", WEST, { ...cart("1.4.0"), ...search("2.1.0") });
  const [batch] = await eventually("a batch has landed", async () => {
    const { items } = await api(repo, "landings");
    return items.length > 0 && items;
  });
  expect(batch).toMatchObject({ landed: [{ to: "2.1.0" }], leftOut: [] });
  expect(await repo.bareGit("log", "-1", "--format=%B")).not.toContain("Left out");
  await eventually("the rest waits", async () => (await api(repo, "waiting")).items[0]?.changes.length === 1);
  for (const text of [await page("/landings"), await cli(service, "status")]) {
    expect(text).toMatch(/Waiting to land.*1\.4\.0.*\[window\] .* \d+s earlier by flux-east/s);
    expect(text).not.toMatch(/left out/i);
  }
  const [west] = (await api(repo, "writers?writer=flux-west")).items;
  expect(west).toMatchObject({ pusher: "flux-west", automation: true, accepted: 1, refused: 0 });
  expect(await page(`/decisions?writer=${west.id}`)).toContain("intake branch");

  const counts = async (query) =>
    Promise.all(["landings", "waiting"].map(async (list) => (await api(repo, `${list}?${query}`)).items.length));
  expect(await counts(`writer=${west.id}`)).toEqual([1, 1]);
  expect(await counts("writer=flux-east")).toEqual([0, 0]);
  expect(await counts("place=search:2.1.0")).toEqual([1, 0]);
  expect(await counts("place=cart")).toEqual([0, 1]);
});
