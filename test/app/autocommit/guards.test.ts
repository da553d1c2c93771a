import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { validatePushUrl } from "../../../service/app/autocommit/push-url.ts";
import { AUTOCOMMIT_AUTHOR } from "../../../service/core/ledger/attribution.ts";
import { writeScript } from "../../support/hook.ts";
import { eventually } from "../../support/process.ts";
import { cart, manifest, OPERATOR, pushedBy, Repo, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { api, EAST, INTAKE, landing, onSide, SALVAGE, settled, WEST, waitFor } from "./support.ts";

// The service's pushes come from an account that a wildcard in the policy names.
const service = await Service.start({ env: { HIGHWATER_PUSHER: "highwater" } });
const START = { ...cart("1.2.0"), ...search("2.0.0") };
const mixed = (tag) => ({ ...cart("1.1.0"), ...search(tag) });

async function setUrl(token, body) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return (await fetch(`${service.url}/api/v1/push-url`, { method: "PUT", headers, body: JSON.stringify(body) })).status;
}

describe("the form of a push URL", () => {
  test.each([
    "https://bot@git.example:8443/a/b.git",
    "ssh://git@git.example:22/a.git",
    "git@git.example:a/b.git",
    "file:///srv/a.git",
    "/srv/a:b@c.git",
  ])("takes %s", (url) => expect(() => validatePushUrl(url, false)).not.toThrow());

  test.each([
    ["ext::true", /must be/],
    ["fd::3", /must be/],
    ["helper://git.example/a", /must be/],
    ["--upload-pack=true", /must be/],
    ["ssh://-oProxyCommand=true/a", /must be/],
    ["https://git.example/a\nb", /must be/],
    ["../a.git", /must be/],
    ["https://bot:secret@git.example/a", /password/],
    ["https://bot:12#secret@git.example/a", /password/],
    ["bot:secret@git.example:a.git", /password/],
    ["https://git.example/{repository}.git", /only a host's/],
  ])("rejects %j", (url, message) => expect(() => validatePushUrl(url, false)).toThrow(message));
});

describe.concurrent("landing", () => {
  test("only an admin's token for the repository sets its push URL", async () => {
    const body = { repository: "own", url: join(service.data, "none.git") };
    const ask = async (role, ...scope) => setUrl(await service.token("--role", role, ...scope), body);
    const refused = await Promise.all([
      ask("viewer"),
      ask("hook", "--repository", "own"),
      ask("admin", "--repository", "other"),
      ask("admin", "--host", "other"),
    ]);
    expect(refused).toEqual([403, 403, 403, 403]);
    const admin = await service.token("--role", "admin", "--repository", "own");
    expect(await setUrl(admin, { host: "forge", url: join(service.data, "{repository}") })).toBe(403);
    expect(await setUrl(admin, { ...body, url: "ext::true" })).toBe(400);
    expect(await setUrl(admin, body)).toBe(200);
  });

  test.for(["first", "later"])("a %s push URL to another repository spoils neither", async (when, { expect }) => {
    const install = ["--name", when];
    const repo = Object.assign(await Repo.guarded(service, START, { policy: SALVAGE, install }), { name: when });
    const admin = await service.token("--role", "admin");
    if (when === "later") {
      // The service's clone comes to hold the tip that it knows.
      await setUrl(admin, { repository: repo.name, url: repo.bare });
      await repo.refuses("downgrade", WEST, mixed("2.1.0"));
      await waitFor(repo, "search.yaml", "2.1.0");
      await settled(repo);
      await repo.reset();
    }
    const other = await Repo.create(service);
    const tip = await other.past(OPERATOR, { ...cart("9.0.0"), ...search("1.0.0"), ".highwater.yaml": SALVAGE });
    await other.bypass();
    await setUrl(admin, { repository: repo.name, url: other.bare });
    await repo.refuses("downgrade", WEST, mixed("2.2.0"));
    const open = async () => (await api(repo, "alerts?state=open&event=landing-failed")).items;
    await expect.poll(open, { timeout: 60_000 }).toMatchObject([{ text: expect.stringContaining("one's history") }]);
    expect(await other.bareGit("rev-parse", "main")).toBe(tip);
    await repo.accepts(WEST, cart("1.3.0"));
    await setUrl(admin, { repository: repo.name, url: repo.bare });
    await waitFor(repo, "search.yaml", "2.2.0");
  });

  test("works with SHA-256, keeps modes and odd names, and adds no file", async () => {
    const repo = await Repo.create(service, { format: "sha256" });
    const names = ['-a "b"\t*é.yaml', ":(top)/run.yaml"];
    const files = (tag) => Object.fromEntries(names.map((name, n) => [name, manifest({ [`a${n}`]: tag }, `a${n}`)]));
    const latin1 = Buffer.concat([Buffer.from(repo.work), Buffer.from("/caf\xe9.yaml", "latin1")]);
    await repo.past(OPERATOR, { ...cart("1.2.0"), ...files("1.0.0") });
    chmodSync(join(repo.work, names[1]), 0o755);
    writeFileSync(latin1, manifest({ cafe: "1.0.0" }));
    await repo.guard({ policy: SALVAGE, install: ["--name", "wide", "--push-url", repo.bare] });
    const listing = () => repo.bareGit("ls-tree", "-r", "--format=%(objectmode) %(path)", "main");
    const before = await listing();
    writeFileSync(latin1, manifest({ cafe: "1.1.0" }));
    await repo.refuses("downgrade", WEST, { ...cart("1.1.0"), ...files("1.1.0") });
    for (const name of names) await waitFor(repo, name, "1.1.0");
    expect(before).toContain("100755");
    expect(await listing()).toBe(before);
    expect(await repo.bareGit("log", "-1", "--format=%b")).toMatch(/cafe.*not valid UTF-8/);
  });

  test("its own commits are never taken in, whatever the policy names", async () => {
    const intake = ["main", "staging"].map((to) => `  - {from: "**", to: ${to}, batch: 1s, by: ["*"]}\n`).join("");
    const repo = await landing(service, START, `branches: [main, staging]\nsalvage: ["*"]\nintake:\n${intake}`);
    const start = await repo.bareGit("rev-parse", "main");
    await repo.pushPasses(OPERATOR, ["HEAD:refs/heads/staging"]);
    await repo.commit(WEST, mixed("2.1.0"));
    await repo.pushFails("downgrade", WEST, ["HEAD:staging"]);
    await eventually("salvage lands", async () => (await repo.landed("search.yaml", "staging")).includes("2.1.0"), 60);
    await onSide(repo, "any/branch", EAST, cart("1.3.0"));
    await waitFor(repo, "cart.yaml", "1.3.0");
    await settled(repo);
    expect(await repo.landed("search.yaml")).toContain("2.0.0");
    expect(await repo.bareGit("rev-list", "--count", `${start}..main`)).toBe("1");
    expect(await repo.bareGit("rev-list", "--count", `${start}..staging`)).toBe("2");
  });

  test("an author typed as the service's gains nothing", async () => {
    const repo = await landing(service, START, SALVAGE);
    const typed = pushedBy(AUTOCOMMIT_AUTHOR, "guest");
    expect(await repo.refuses("downgrade", typed, mixed("6.0.0"))).not.toContain("Salvaged");
    await repo.accepts(typed, search("2.1.0"));
    // Unlike the service's commit, it starts a window.
    await repo.refuses("window", EAST, search("2.2.0"));
  });

  test("of two clusters on one intake branch, the higher tag lands", async () => {
    const repo = await landing(service, START, INTAKE("1s"));
    // Holds the batch back until both have pushed.
    const veto = join(repo.bare, "hooks/update");
    writeScript(veto, '[ "$1" != refs/heads/main ]');
    await onSide(repo, "intake/all", EAST, search("2.2.0"));
    await onSide(repo, "intake/all", WEST, search("2.1.0"));
    await eventually("both wait", async () => (await api(repo, "waiting")).items.length === 2, 60);
    writeScript(veto, "exit 0");
    await waitFor(repo, "search.yaml", "2.2.0");
  });
});
