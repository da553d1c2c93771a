import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { extract, pack } from "tar-stream";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { expectOneError } from "../../support/hook.ts";
import { highwater, run, scratch } from "../../support/process.ts";
import { cart, EAST, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { commandsIn, GitLab, makeUnreadable, POLICY, STRICT_GIT, settingsFor } from "./gitlab-support.ts";

const service = await Service.start();

const bundle = (host, ...args) => highwater(["bundle", "--host", host, ...settingsFor(service), ...args]);

async function tarOf(...entries) {
  const [writer, path] = [pack(), join(scratch(), "existing.tar")];
  for (const [header, content] of entries) writer.entry(header, content);
  writer.finalize();
  writeFileSync(path, await buffer(writer));
  return path;
}

async function unpack(path, folder) {
  const [reader, names] = [extract(), []];
  reader.end(readFileSync(path));
  for await (const entry of reader) {
    const [{ name, type, mode, linkname }, content] = [entry.header, await buffer(entry)];
    names.push(name);
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (type === "symlink") symlinkSync(linkname, join(folder, name));
    if (type === "file") writeFileSync(join(folder, name), content, { mode });
  }
  return names;
}

/** Runs the shell command of the printed steps, with this server's folders and a git that finds no bare repository. */
function runHistoryStep(steps, paths) {
  const printed = /sh -c '(.*)'$/m.exec(steps)[1];
  const command = Object.entries(paths).reduce((text, [usual, ours]) => text.replaceAll(usual, ours), printed);
  return run("sh", ["-c", command], { env: STRICT_GIT });
}

async function sendHistory(steps, paths) {
  expect(await runHistoryStep(steps, paths)).toMatchObject({ status: 0, text: "main: 2 commits, 1 pin\n" });
}

test("gitlab: the tarball keeps other hooks, and the name of an earlier bundle", async () => {
  const existing = await tarOf(
    [{ name: "./custom_hooks/audit.sh", mode: 0o755 }, "#!/bin/sh\necho ran >> audit.log\n"],
    [{ name: "./custom_hooks/pre-receive", type: "symlink", linkname: "audit.sh" }],
  );
  const [first, second] = ["first.tar", "second.tar"].map((name) => join(scratch(), name));
  const made = await bundle("gitlab", "--merge", existing, "--out", first);
  const again = await bundle("gitlab", "--merge", first, "--out", second);
  expect(again.stdout).toContain(/for "[^"]+"/.exec(made.stdout)[0]);
  expect(statSync(second).mode & 0o077).toBe(0);
  const repo = await new GitLab().project();
  const names = await unpack(second, repo.bare);
  expect(names).toEqual([...new Set(names)]);
  expect(statSync(join(repo.bare, "custom_hooks/highwater.conf")).mode & 0o077).toBe(0);
  await sendHistory(again.stdout, { "/var/opt/gitlab/git-data/repositories/RELATIVE_PATH": repo.bare });
  await repo.refuses("downgrade", WEST, cart("1.1.0"));
  expect(readFileSync(join(repo.bare, "audit.log"), "utf8")).toBe("ran\n");
});

test("gitlab-global: the folder guards, and only opted-in projects send their history", async () => {
  const gitlab = new GitLab();
  const [repo, other] = [await gitlab.project(POLICY), await gitlab.project()];
  await gitlab.project(POLICY, { suffix: ".wiki", kind: "wiki" });
  const { stdout } = await bundle("gitlab-global", "--name", gitlab.name, "--out", gitlab.hooks);
  expect(statSync(join(gitlab.hooks, "highwater.conf")).mode & 0o077).toBe(0);
  await sendHistory(stdout, { "/var/opt/gitlab": gitlab.root });
  await repo.refuses("downgrade", WEST, cart("1.1.0"));
  await other.accepts(WEST, cart("1.1.0"));
});

test("gitlab-global: with --every, a project needs no policy file, and is told when that ends", async () => {
  const gitlab = new GitLab();
  const repo = await gitlab.project();
  const make = (...args) => bundle("gitlab-global", "--name", gitlab.name, "--out", gitlab.hooks, ...args);
  const { stdout } = await make("--every");
  expect(stdout).toContain("Every project is guarded");
  const sent = await runHistoryStep(stdout, { "/var/opt/gitlab": gitlab.root });
  expect(sent).toMatchObject({ status: 0, text: expect.stringMatching(/^main: .*, 1 pin\n$/) });
  await repo.refuses("downgrade", WEST, cart("1.1.0"));
  await make();
  expect(await repo.accepts(WEST, cart("1.1.0"))).toContain("no longer guarded");
});

test.each(["gitlab-chart", "ghes"])("%s: --every is in the script's settings", async (host) => {
  expect((await bundle(host, "--every")).stdout).toContain("scope='every'");
});

test("gitlab-global: the history step is never silent about what it did not send", async () => {
  const gitlab = new GitLab();
  const { stdout } = await bundle("gitlab-global", "--name", gitlab.name, "--out", gitlab.hooks);
  expect(commandsIn(stdout).at(-1)).toMatch(/ gitaly git .* sync-all'$/);
  const step = () => runHistoryStep(stdout, { "/var/opt/gitlab": gitlab.root });
  expect(await step()).toMatchObject({ status: 1, text: expect.stringContaining("Found no project") });
  await gitlab.project();
  await gitlab.project(POLICY, { suffix: "+2+deleted" });
  expect(await step()).toMatchObject({ status: 0, text: expect.stringContaining("none is guarded") });
  const unreadable = await gitlab.project(POLICY);
  await gitlab.project(POLICY, { folder: "@cluster/repositories" });
  makeUnreadable(unreadable);
  const { status, text } = await step();
  expect(text).toContain(`Git cannot read ${unreadable.bare} (fatal: unknown repository extension`);
  expect([status, text.split("\n").at(-2)]).toEqual([1, "main: 2 commits, 1 pin"]);
});

/** As the kubelet mounts it for the chart: each key an executable, behind two links. */
function mount(yaml, gitlab) {
  for (const folder of ["pre-receive.d", "post-receive.d"].map((name) => join(gitlab.hooks, name))) {
    mkdirSync(join(folder, "..revision"), { recursive: true });
    symlinkSync("..revision", join(folder, "..data"));
    for (const [key, content] of Object.entries(parse(yaml).data)) {
      writeFileSync(join(folder, "..revision", key), content, { mode: 0o555 });
      symlinkSync(`..data/${key}`, join(folder, key));
    }
  }
}

test("gitlab-chart: the ConfigMap guards, with a warning about its token", async () => {
  const gitlab = new GitLab();
  const repo = await gitlab.project(POLICY);
  const { stdout, stderr } = await bundle("gitlab-chart", "--name", gitlab.name);
  expect(stderr).toContain("warning: The ConfigMap holds the token");
  mount(stdout, gitlab);
  await sendHistory(stderr, { "/home/git/repositories": gitlab.storage, "/home/git/custom_hooks": gitlab.hooks });
  await repo.refuses("downgrade", WEST, cart("1.1.0"));
  expect(await repo.accepts(EAST, cart("1.3.0"))).not.toContain("remote:");
});

test("gitlab-chart: the token can be in a file, whose lack stops only guarded projects", async () => {
  const gitlab = new GitLab();
  const [repo, other, file] = [await gitlab.project(POLICY), await gitlab.project(), join(gitlab.root, "token")];
  const { stdout, stderr } = await bundle("gitlab-chart", "--token-file", file);
  expect(stdout).not.toMatch(/token='[^']/);
  expect(stderr).not.toContain("warning");
  mount(stdout, gitlab);
  await other.accepts(WEST, cart("1.1.0"));
  expect(await repo.refuses("undecided", WEST, cart("1.1.0"))).toContain(file);
  writeFileSync(file, await service.token("--host", gitlab.name));
  await repo.refuses("downgrade", WEST, cart("1.1.0"));
});

test("bad input gets one error, and writes nothing", async () => {
  const [out, text] = [join(scratch(), "out"), join(scratch(), "text")];
  writeFileSync(text, "neither a tarball nor a certificate\n");
  const cases = [
    [/as a tarball/, "gitlab", "--merge", text],
    [/outside custom_hooks/, "gitlab", "--merge", await tarOf([{ name: "pre-receive" }, "true"])],
    [/hook of yours/, "gitlab", "--merge", await tarOf([{ name: "custom_hooks/pre-receive.d/highwater" }, "true"])],
    [/only for --host gitlab/, "ghes", "--merge", text],
    [/no certificate/, "ghes", "--ca-file", text],
    [/absolute path/, "gitlab-chart", "--token-file", "token"],
    [/for one repository/, "gitlab-global", "--token", await service.token("--repository", "one")],
  ];
  for (const [cause, ...args] of cases) expectOneError(await bundle(...args, "--out", out), cause);
  expect(existsSync(out)).toBe(false);
  expectOneError(await bundle("gitlab-global"), /--out/);
  expectOneError(await bundle("ghes", "--out", scratch()), /not a plain file/);
});
