import { join } from "node:path";
import { expect, test } from "vitest";
import { ask } from "../../server/web/support.ts";
import { writeScript } from "../../support/hook.ts";
import { eventually, highwater, run } from "../../support/process.ts";
import { cart, Repo, search } from "../../support/repo.ts";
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
  expect(await page("/landings?repository=other")).toContain("No landings to show");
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
  expect(stuck).toMatchObject({ heldUp: [], text: expect.stringMatching(/\[downgrade\].* Salvaged: .*2\.1\.0/) });
  await eventually("the page says so", async () => /landing-failed.*frozen.*Waiting to land/.test(await page("/")), 60);
  expect(await metric(service, 'landing_waiting_changes{way="salvage",state="due"}')).toBeGreaterThan(0);
  const { status, checks } = await doctor(repo);
  expect([status, checks[0]]).toMatchObject([1, { status: "fail", fix: expect.stringContaining("highwater status") }]);
  const { stdout } = await run(join(repo.bare, "hooks/pre-receive"), ["doctor"], { cwd: repo.bare });
  expect(JSON.parse(stdout).landing).toEqual({ canPush: true, isFailing: true });
  expect(stdout).not.toContain(repo.bare);
});
