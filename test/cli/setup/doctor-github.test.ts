import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { AUTOCOMMIT_PERMISSIONS, EVENTS, PERMISSIONS } from "../../../service/cli/setup/doctor/github/installation.ts";
import { GitHub } from "../../support/github.ts";
import { expectOneError } from "../../support/hook.ts";
import { highwater, ROOT } from "../../support/process.ts";
import { cart, EAST, Repo } from "../../support/repo.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const manifest = JSON.parse(read("deploy/github-app.json"));
const APP = new GitHub().appId;
const REPO = "GET /repos/{owner}/{repo}";
const ADMINISTRATOR = { GITHUB_TOKEN: "administrator" };

async function historyOf(filesAt, format) {
  const repo = await Repo.create(undefined, { format });
  for (const tag of ["1.0.0", "1.1.0"]) await repo.past(EAST, filesAt(tag));
  return `file://${repo.work}`;
}
const SEEN = await historyOf(cart);
const SHA_256 = await historyOf(cart, "sha256");
const UNSEEN = await historyOf((tag) => ({ "list.txt": `ship acme/web ${tag}\n` }));
const VERIFIED = await historyOf((tag) => ({ ...cart(tag), "sync.yaml": "kind: GitRepository\nspec: {verify: {}}" }));

const requires = (check = {}, strict = true) => ({
  type: "required_status_checks",
  ruleset_id: 1,
  parameters: {
    strict_required_status_checks_policy: strict,
    required_status_checks: [{ context: "highwater/main", integration_id: APP, ...check }],
  },
});

/** The stand-in, with one repository's settings. Each is shown only to those who may see it. */
async function hostWith({
  rules = [requires()],
  bypass = [],
  classic,
  policy,
  installation,
  delivery = 202,
  fault,
  cloneUrl = SEEN,
}) {
  const github = await GitHub.start({ pageSize: 1 });
  github.repos.push({
    fullName: "acme/fleet",
    installation: 7,
    json: () => ({ default_branch: "main", clone_url: cloneUrl }),
  });
  const administrator = { installation: 7, expires: Number.POSITIVE_INFINITY };
  github.tokens.set("administrator", administrator).set("expired", { installation: 7, expires: 0 });
  let isAdministrator = false;
  github.refusal = (token, ...rest) => {
    isAdministrator = token === administrator;
    return isAdministrator ? undefined : GitHub.prototype.refusal.call(github, token, ...rest);
  };
  if (fault) github.fail(fault);
  const serve = (route, needs, find) =>
    github.route(route, {
      needs,
      handle({ params }) {
        const found = find(params);
        return found && (Array.isArray(found) ? { list: found } : { body: found });
      },
    });

  const { default_permissions: permissions, default_events: events } = manifest;
  const usual = { id: 7, app_id: APP, app_slug: github.slug, permissions, events, suspended_at: null };
  const { app_id = APP, strict = true, admins = true, signed = false } = classic ?? {};
  const checks = { contexts: ["highwater/main"], checks: [{ context: "highwater/main", app_id }] };
  const shown = classic
    ? { enabled: true, required_status_checks: { ...checks, enforcement_level: admins ? "everyone" : "non_admins" } }
    : { enabled: false, required_status_checks: { contexts: [], checks: [], enforcement_level: "off" } };
  const full = {
    required_status_checks: { ...checks, strict },
    enforce_admins: { enabled: admins },
    required_signatures: { enabled: signed },
  };
  const branches = [{ name: "main", protected: true, protection: shown }, { name: "topic" }, { name: "release/1" }];
  serve(`${REPO}/installation`, "app", () => installation !== null && { ...usual, ...installation });
  serve("GET /app/hook/deliveries", "app", () => [{ event: "push", status: "Said", status_code: delivery }]);
  serve(`${REPO}/contents/{path}`, "contents:read", () => policy && { encoding: "base64", content: btoa(policy) });
  serve(`${REPO}/branches`, "contents:read", () => branches);
  serve(`${REPO}/branches/{branch}/protection`, "administration:read", () => classic && full);
  serve(`${REPO}/branches/{branch}`, "contents:read", ({ branch }) => branches.find(({ name }) => name === branch));
  serve(`${REPO}/rules/branches/{branch}`, "metadata:read", ({ branch }) => (branch === "main" ? rules : []));
  serve(`${REPO}/rulesets/{ruleset_id}`, "metadata:read", () => ({
    name: "Gate",
    bypass_actors: isAdministrator ? bypass : undefined,
  }));
  return github;
}

async function doctor(state, args = ["--github", "acme/fleet"], env = ADMINISTRATOR) {
  const github = await hostWith(state);
  return highwater(["doctor", ...args], { env: { ...github.env, GITHUB_TOKEN: "", ...env } });
}

describe.concurrent("doctor --github", () => {
  test("passes a protected branch, in the JSON of any doctor", async () => {
    const { status, stdout } = await doctor({}, ["--github", "acme/fleet", "--format", "json"]);
    const names = "app permissions events webhook policy required pinned staleness bypass coverage".split(" ");
    const checks = names.map((check) => ({ check, status: "ok", message: expect.any(String) }));
    const repositories = [{ path: "acme/fleet", host: "github", status: "ok", checks }];
    expect([status, JSON.parse(stdout)]).toEqual([0, { status: "ok", repositories }]);
  });

  test("tries a source from this machine, if its own flags allow that", async () => {
    const [source, fleet] = [await Repo.create(), await Repo.create()];
    await fleet.past(EAST, cart(await source.past(EAST, { "main.js": "" })));
    const state = { policy: `sources: [{repository: "${source.work}"}]`, cloneUrl: `file://${fleet.work}` };
    const without = await doctor(state);
    expect(without.stdout).toMatch(/fail +evidence .*not allowed.\n.*both "highwater serve" and this command/);
    const { status, stdout } = await doctor(state, ["--github", "acme/fleet", "--allow-source", source.work]);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/ok +evidence +This machine can fetch .* 1 of 1/)]);
  });

  const classic = (settings) => ({ rules: [], classic: settings });
  const permitted = (changes) => ({ installation: { permissions: { ...PERMISSIONS, ...changes } } });
  const landing = { policy: "salvage: [flux]", ...permitted(AUTOCOMMIT_PERMISSIONS) };
  const signed = { ...landing, rules: [requires(), { type: "required_signatures", ruleset_id: 2 }] };
  test.each([
    ["a queue in another ruleset", { rules: [requires({}, false), { type: "merge_queue", ruleset_id: 2 }] }, []],
    ["classic protection", classic({}), []],
    ["a ruleset that makes up for the classic rule", { classic: { app_id: null, strict: false } }, []],
    ["no installation", { installation: null }, [/^fail +app .*not installed/]],
    ["a suspension", { installation: { suspended_at: "today" } }, [/^fail +app .*suspended/]],
    ["a rejected key", { fault: { status: 401 } }, [/^fail +app .*rejected/]],
    ["too little access", permitted({ checks: "read" }), [/^fail +permissions .*checks: write/]],
    ["too much access", permitted({ administration: "read" }), [/^warn +permissions .*administration/]],
    [
      "landing, with no right to write",
      { policy: "salvage: [flux]" },
      [/^fail +permissions .*contents: write, pull_r/],
    ],
    ["landing", landing, []],
    ["signatures, with no landing", { rules: signed.rules }, []],
    ["signatures by a ruleset", signed, [/^warn +signatures .*"Gate" requires signed commits on main/]],
    ["signatures, classic", { ...landing, ...classic({ signed: true }) }, [/^warn +signatures .*classic .* requires/]],
    ["no signatures, classic", { ...landing, ...classic({}) }, []],
    ["signatures, by Flux", { ...landing, cloneUrl: VERIFIED }, [/^warn +signatures .*Flux GitRepository in sync/]],
    [
      "signatures that only an administrator sees",
      { ...landing, classic: {} },
      [/^warn +bypass/, /^warn +signatures .*Cannot tell.*GITHUB_TOKEN/],
      {},
    ],
    [
      "signatures, where neither rules nor files can be read",
      { ...landing, cloneUrl: `${SEEN}-gone`, fault: { on: /rules\/branches/, status: 500 } },
      [
        /^fail +required/,
        /^warn +coverage/,
        /^warn +evidence/,
        /^warn +signatures .*Cannot tell.*the rules of main; the files/,
      ],
    ],
    [
      "a signing key that is not there",
      signed,
      [/^fail +signatures .*absent.key cannot be read/],
      { ...ADMINISTRATOR, HIGHWATER_SIGNING_KEY: "absent.key" },
    ],
    ["a right to write, with no landing", permitted(AUTOCOMMIT_PERMISSIONS), [/^warn +permissions .*contents: write/]],
    ["missing events", { installation: { events: ["push"] } }, [/^fail +events .*pull_request/]],
    ["a failed delivery", { delivery: 401 }, [/^fail +webhook/]],
    ["an invalid policy", { policy: "mode: sometimes" }, [/^fail +policy/]],
    ["a second guarded branch", { policy: "branches: [release/*]" }, [/^fail +required +release\/1 does not/]],
    ["no rule", { rules: [] }, [/^fail +required +main does not/]],
    ["another base's check", { rules: [requires({ context: "highwater/dev" })] }, [/^fail +required .*highwater\/dev/]],
    ["hidden rulesets", { fault: { on: /rules\/branches/, status: 403 } }, [/^fail +required +Cannot tell/]],
    ["a server error", { fault: { on: /rules\/branches/, status: 500 } }, [/^fail +required +Could not be checked/]],
    ["any source", { rules: [requires({ integration_id: undefined })] }, [/^fail +pinned +Anyone/]],
    ["any source, classic", classic({ app_id: null }), [/^fail +pinned +Anyone/]],
    ["a second rule for another App", { classic: { app_id: 9 } }, [/^fail +pinned .*App 9/]],
    ["neither strict nor a queue", { rules: [requires({}, false)] }, [/^fail +staleness +A pull request can merge/]],
    ["classic, not strict", classic({ strict: false }), [/^fail +staleness +Cannot tell .*merge queue/]],
    ["classic, with no token", classic({}), [/^fail +staleness +Cannot tell .*up to date/], {}],
    ["an expired token", classic({}), [/^fail +staleness +Cannot tell/], { GITHUB_TOKEN: "expired" }],
    ["exempt administrators", classic({ admins: false }), [/^warn +bypass .*administrators/]],
    ["a bypass list", { bypass: [{ actor_type: "DeployKey", actor_id: null }] }, [/^warn +bypass .*DeployKey/]],
    ["a SHA-256 repository", { cloneUrl: SHA_256 }, []],
    ["a blind spot", { cloneUrl: UNSEEN }, [/^warn +coverage +The gate guards 0%/]],
    [
      "a history that cannot be fetched",
      { cloneUrl: `${SEEN}-gone` },
      [/^warn +coverage +Did not look/, /^warn +evidence +Did not try/],
    ],
    ["a hidden bypass list", {}, [/^warn +bypass +Cannot tell/], {}],
  ])("%s", async (_, state, problems, env = ADMINISTRATOR) => {
    const { status, text } = await doctor(state, undefined, env);
    const found = (text.match(/^ {2}(fail|warn) .*/gm) ?? []).map((line) => line.trim());
    expect(found, text).toEqual(problems.map((pattern) => expect.stringMatching(pattern)));
    expect(status, text).toBe(found.some((line) => line.startsWith("fail")) ? 1 : 0);
  });

  test.each([
    ["main", /0 failures/],
    ["topic", /fail +required +topic is not guarded/],
    ["release/2", /fail +required +There is no branch/],
  ])("--branch %s", async (branch, expected) => {
    const { text } = await doctor({ policy: "branches: [release/*]" }, ["--github", "acme/fleet", "--branch", branch]);
    expect(text).toMatch(expected);
  });

  test.each([
    [[], /path of a bare repository, or --github/],
    [["--github", "fleet"], /not OWNER\/REPO/],
    [["--github", "acme/fleet", "fleet.git"], /takes no path/],
    [["fleet.git", "--branch", "main"], /goes with --github/],
  ])("rejects %j", async (args, cause) => expectOneError(await doctor({}, args), cause));
});

describe("what the guide ships", () => {
  const source = readdirSync(join(ROOT, "service/forge/github"))
    .map((name) => read(`service/forge/github/${name}`))
    .join("\n");
  /** The permission that each route needs. A new route must be looked up in GitHub's documentation, and added. */
  const NEEDS = [
    [/^GET \/(app\/installations|installation\/repositories)$/],
    [/^GET \/repos\/{owner}\/{repo}$/, "metadata", "read"],
    [/^GET .*\/activity$/, "contents", "read"],
    [/^GET .*\/(pulls|pulls\/{pull_number}|issues\/{issue_number}\/events)$/, "pull_requests", "read"],
    [/^GET .*\/check-runs/],
    [/^(POST|PATCH) .*\/check-runs/, "checks", "write"],
    // Only landing uses these, with AUTOCOMMIT_PERMISSIONS.
    [/^(POST|PATCH|PUT) .*\/pulls/],
  ];

  test("the manifest asks for what the App uses, which is what doctor looks for", () => {
    const needed = { merge_queues: "read" };
    for (const [, route] of source.matchAll(/"((?:GET|POST|PUT|PATCH|DELETE) \/[^"]*)"/g)) {
      const [known, permission, level] = NEEDS.find(([pattern]) => pattern.test(route)) ?? [];
      expect(known, route).toBeDefined();
      if (permission) needed[permission] = level;
    }
    const handled = [...source.matchAll(/\[\s*"(\w+)",\s*reader\(/g)].map(([, event]) => event).sort();
    expect([manifest.default_permissions, manifest.default_events]).toEqual([needed, handled]);
    expect([PERMISSIONS, EVENTS]).toEqual([needed, handled]);
  });

  test("the link fills GitHub's form from the manifest", async () => {
    const link = (...args) => highwater(["github-app-link", ...args]);
    const { href, searchParams } = new URL((await link("https://gate.test/", "https://hub.test/acme")).stdout);
    expect(href).toContain("https://hub.test/organizations/acme/settings/apps/new?");
    const expected = { ...PERMISSIONS, public: "false", webhook_url: "https://gate.test/github/webhook" };
    expect(Object.fromEntries(searchParams)).toMatchObject(expected);
    expect(searchParams.getAll("events[]")).toEqual(EVENTS);
    expect((await link("https://gate.test", "https://hub.test")).stdout).toContain("hub.test/settings/apps/new?");
    expectOneError(await link("gate.test", "https://hub.test"), /"gate.test" is not a URL/);
    expectOneError(await link("https://gate.test", "acme"), /"acme" is not a URL/);
    expect((await link("https://gate.test")).status).toBe(2);
  });
});
