import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { commandsIn, front, POLICY, STRICT_GIT, settingsFor } from "../cli/setup/gitlab-support.ts";
import { Api } from "../server/api/support.ts";
import { sideCommit } from "../support/hook.ts";
import { BIN, eventually, highwater, scratch } from "../support/process.ts";
import { cart, EAST, OPERATOR, pushedBy, WEST } from "../support/repo.ts";
import { Service } from "../support/service.ts";
import { Gitaly, Project } from "./support/gitaly.ts";
import { startCluster } from "./support/praefect.ts";
import { needs } from "./support/programs.ts";

needs("gitaly", "gitaly-ssh", "praefect");

const service = await Service.start();
const ROLLBACK = { push: ["-o", "rollback=it crashes", "HEAD"] };
const SENT = "main: 2 commits, 1 pin\n";
let names = 0;

function passed(result) {
  expect(result.status, result.text).toBe(0);
  return result.text;
}

async function bundle(host, at = service) {
  const [name, out] = [`gitaly-${++names}`, join(scratch(), "bundle")];
  const steps = passed(await highwater(["bundle", "--host", host, "--name", name, "--out", out, ...settingsFor(at)]));
  return { name, commands: commandsIn(steps) };
}

/** Runs highwater with Gitaly's own git, as the docs say to. */
function onNode(gitaly, ...args) {
  const [documented] = /^sudo .*gitaly git .* run\b/m.exec(readFileSync("docs/guides/gitlab.md", "utf8"));
  return gitaly.runStep(`${documented} ${[process.execPath, BIN, ...args].map((it) => `'${it}'`).join(" ")}`);
}

const learns = (api, tag) =>
  eventually(`the service hears of ${tag}`, async () => (await api.list("/pins")).some((pin) => pin.tag === tag));

/** What every install must do. No push follows the one that the service is to hear of, so only post-receive tells it. */
async function expectGuarded(project, api) {
  const refusal = await project.refuses("downgrade", WEST, cart("1.1.0"));
  expect(refusal.match(/^remote: .*/gm).filter((line) => !line.startsWith("remote: GL-HOOK-ERR: "))).toEqual([]);
  expect(await project.accepts(EAST, cart("1.3.0"))).not.toContain("remote:");
  await learns(api, "1.3.0");
  await project.accepts(pushedBy(OPERATOR, "release"), cart("1.2.5"), ROLLBACK);
  await learns(api, "1.2.5");
  expect(await project.refuses("hold", EAST, cart("1.3.0"))).toContain("it crashes");
  // The history that was sent by hand and the pushes are one repository's.
  expect(await api.list("/repositories")).toHaveLength(1);
}

describe.each([
  { transactions: false, reftable: false },
  { transactions: true, reftable: false },
  // Gitaly makes reftable repositories only with transactions.
  { transactions: true, reftable: true },
])("transactions: $transactions, reftable: $reftable", ({ transactions, reftable }) => {
  const shared = new Gitaly({ transactions });
  beforeAll(() => shared.start());

  async function projectOn(gitaly, files) {
    const project = await gitaly.project(files, { reftable });
    expect(existsSync(join(project.bare, "reftable"))).toBe(reftable);
    return project;
  }

  async function installed(files, at = service) {
    const [project, name] = [await projectOn(shared, files), `gitaly-${++names}`];
    passed(await onNode(shared, "install", project.bare, "--name", name, ...settingsFor(at)));
    return { project, api: await Api.of(service, "--repository", name) };
  }

  test("one project, by the steps of its bundle", async () => {
    const project = await projectOn(shared);
    const { name, commands } = await bundle("gitlab");
    const [setHooks, , withSystemGit, withOwnGit] = commands;
    const place = { STORAGE: "default", RELATIVE_PATH: project.relativePath };
    passed(await shared.runStep(setHooks, place));
    expect(passed(await shared.runStep(reftable ? withOwnGit : withSystemGit, place, STRICT_GIT))).toBe(SENT);
    await expectGuarded(project, await Api.of(service, "--repository", name));
  });

  test("the whole server, by the steps of its bundle", async () => {
    const gitaly = await new Gitaly({ transactions }).start();
    const [project, other] = [await projectOn(gitaly, POLICY), await projectOn(gitaly)];
    const { name, commands } = await bundle("gitlab-global");
    const [copy, withSystemGit, withOwnGit] = commands;
    passed(await gitaly.runStep(copy, { "git:git": `${process.getuid()}`, "sudo ": "" }));
    expect(passed(await gitaly.runStep(reftable ? withOwnGit : withSystemGit, {}, STRICT_GIT))).toBe(SENT);
    await expectGuarded(project, await Api.of(service, "--host", name));
    await other.accepts(WEST, cart("1.1.0"));
  });

  test("install --all uses the default folder under gitlab-shell, and takes in a later project", async () => {
    const [gitaly, name] = [await new Gitaly({ transactions, hasHooksDir: false }).start(), `gitaly-${++names}`];
    const project = await projectOn(gitaly);
    const said = passed(
      await onNode(gitaly, "install", gitaly.storage, "--all", "--name", name, ...settingsFor(service)),
    );
    expect(said).toContain(join(gitaly.shell, "hooks"));
    const api = await Api.of(service, "--host", name);
    await project.accepts(OPERATOR, POLICY);
    await learns(api, "1.2.0");
    await expectGuarded(project, api);
    passed(await onNode(gitaly, "doctor", gitaly.storage, "--all"));
  });

  test("install, doctor and uninstall for one project", async () => {
    const { project, api } = await installed();
    await expectGuarded(project, api);
    passed(await onNode(shared, "doctor", project.bare));
    passed(await onNode(shared, "uninstall", project.bare));
    await project.accepts(WEST, cart("1.1.0"));
  });

  test("web edits and merges are judged", async () => {
    const { project, api } = await installed();
    const refused = { status: 7, text: expect.stringMatching(/^GL-HOOK-ERR: +\[downgrade\]/m) };
    expect(await project.webCommit(OPERATOR, cart("1.1.0"))).toMatchObject(refused);
    const [lower, higher] = [
      await sideCommit(project, "lower", cart("1.1.0")),
      await sideCommit(project, "higher", cart("1.3.0")),
    ];
    await project.pushPasses(OPERATOR, ["lower", "higher"]);
    expect(await project.webMerge(OPERATOR, lower)).toMatchObject(refused);
    passed(await project.webMerge(OPERATOR, higher));
    await learns(api, "1.3.0");
    passed(await project.webCommit(OPERATOR, cart("1.2.0"), "Roll the cart back"));
    await learns(api, "1.2.0");
  });

  test("the report of an intake push is tried again after an outage", async () => {
    const proxy = await front(service);
    const policy = 'intake:\n  - {from: "intake/*", to: main, batch: 1h, by: ["flux-*"]}\n';
    const { project, api } = await installed({ ".highwater.yaml": policy }, proxy);
    proxy.drops = (head) => head.includes("phase post-receive");
    await project.accepts(EAST, cart("1.3.0"), { push: ["HEAD:refs/heads/intake/east"] });
    await eventually("two reports are lost", () => proxy.dropped >= 2);
    proxy.drops = undefined;
    expect(await api.filled("/waiting")).toMatchObject([{ changes: [{ to: "1.3.0" }] }]);
  });
});

test("Gitaly Cluster: a project's bundle goes on every replica, and guards across a failover", async () => {
  const cluster = await startCluster(3);
  const project = await Project.at(cluster);
  const { name, commands } = await bundle("gitlab");
  const [setHooks, findReplica, sync] = commands;
  const virtual = { STORAGE: "default", RELATIVE_PATH: project.relativePath };
  const metadata = passed(await cluster.nodes[0].runStep(findReplica, virtual));
  const [replica, primary] = ["Replica Path", "Primary"].map((key) => new RegExp(`${key}: "(.*)"`).exec(metadata)[1]);
  const [node] = cluster.nodes;
  const mistaken = await highwater(["install", join(node.storage, project.relativePath), ...settingsFor(service)]);
  expect(mistaken.stderr).toContain("replica path");
  for (const it of cluster.nodes)
    passed(await it.runStep(setHooks, { STORAGE: it.storageName, RELATIVE_PATH: replica }));
  const first = cluster.nodes.find(({ storageName }) => storageName === primary);
  expect(passed(await first.runStep(sync, { RELATIVE_PATH: replica }))).toBe(SENT);
  const api = await Api.of(service, "--repository", name);
  await expectGuarded(project, api);

  await first.daemon.stop();
  await project.commit(WEST, cart("1.1.0"));
  await cluster.daemon.until("another node judges", async () =>
    (await project.push(WEST)).text.includes("[downgrade]"),
  );
  await project.reset();
  await project.accepts(EAST, cart("1.4.0"));
  await learns(api, "1.4.0");
});
