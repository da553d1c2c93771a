import { appendFileSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { expectOneError, writeScript } from "../../support/hook.ts";
import { highwater, run, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { tool } from "../../support/tools.ts";

const POLICY = { ".highwater.yaml": "version: 1\n" };
let service: Service;

beforeAll(async () => {
  service = await Service.start();
});

async function passes(command) {
  const { status, text } = await command;
  expect(status, text).toBe(0);
  return text;
}

/** A real gitolite. A script stands in for ssh, and starts gitolite-shell as sshd would. */
async function startGitolite() {
  const home = scratch("gitolite");
  const root = join(home, "repositories");
  const env = { HOME: home, PATH: process.env.PATH, USER: "git" };
  const gitolite = (...args) => passes(run(tool("gitolite"), args, { cwd: home, env, bareEnv: true }));
  await gitolite("setup", "--admin", OPERATOR.name);
  const shell = join((await gitolite("query-rc", "GL_BINDIR")).trim(), "gitolite-shell");
  const ssh = join(home, "ssh");
  const variables = `HOME='${home}' PATH="$PATH" SSH_CONNECTION='127.0.0.1 1 127.0.0.1 22' SSH_ORIGINAL_COMMAND="$2"`;
  writeScript(ssh, `cd '${home}' && exec env -i ${variables} '${shell}' "\${HIGHWATER_PUSHER:-${OPERATOR.name}}"`);

  const configure = async (text) => {
    appendFileSync(join(home, ".gitolite/conf/gitolite.conf"), `\n${text}\n`);
    await gitolite("compile");
    await gitolite("trigger", "POST_COMPILE");
  };
  const createRepo = async (name, files) => {
    await configure(`repo ${name}\n  - frozen = @all\n  RW+ = @all`);
    const repo = Object.assign(await Repo.create(service), { bare: join(root, `${name}.git`) });
    await repo.git(["remote", "set-url", "origin", `gitolite:${name}`]);
    await repo.git(["config", "core.sshCommand", ssh]);
    await repo.git(["config", "ssh.variant", "simple"]);
    await repo.past(OPERATOR, files);
    await repo.pushPasses(OPERATOR);
    return repo;
  };
  const useLocalCode = () => {
    const rc = join(home, ".gitolite.rc");
    const text = readFileSync(rc, "utf8").replace(/# (LOCAL_CODE +=> +"\$ENV)/, "$1");
    writeFileSync(rc, text.replace("# 'repo-specific-hooks'", "'repo-specific-hooks'"));
    writeScript(join(home, "local/hooks/repo-specific/lint"), "echo lint ran");
  };
  const installAll = () =>
    passes(
      highwater(["install", root, "--all", "--url", service.url, "--data", service.data, "--name", home.slice(-6)]),
    );
  return { home, root, gitolite, configure, createRepo, useLocalCode, installAll };
}

const hooksOf = ({ bare }) =>
  readdirSync(join(bare, "hooks")).map((name) => `${name} ${dirname(realpathSync(join(bare, "hooks", name)))}`);
const account = (pusher) => ({ ...EAST, pusher });

test("one repository: users are told apart, other hooks and permissions hold, and uninstall restores", async () => {
  const { gitolite, createRepo } = await startGitolite();
  const repo = await createRepo("fleet", cart("1.0.0"));
  writeScript(join(repo.bare, "hooks/pre-receive"), "echo the other hook ran");
  const before = [hooksOf(repo), readFileSync(join(repo.bare, "config"), "utf8")];
  await passes(repo.install());
  await passes(repo.install());
  await gitolite("setup");
  expect(await passes(highwater(["doctor", repo.bare]))).toMatch(/ok +trial/);

  expect(await repo.accepts(account(EAST.name), cart("1.2.0"))).toContain("the other hook ran");
  await repo.refuses("downgrade", account(WEST.name), cart("1.1.0"));
  await repo.refuses("window", account(WEST.name), cart("1.3.0"));
  await repo.accepts(OPERATOR, cart("1.1.0"), { push: ["-o", "rollback=it crashes", "HEAD"] });
  expect((await repo.push(OPERATOR, ["HEAD:refs/heads/frozen"])).text).toContain("DENIED");

  await passes(highwater(["uninstall", repo.bare]));
  expect([hooksOf(repo), readFileSync(join(repo.bare, "config"), "utf8")]).toEqual(before);
  await repo.accepts(EAST, cart("0.1.0"));
});

test("the whole server: later repositories are covered, common hooks run, and a push is judged once", async () => {
  const { home, root, gitolite, createRepo, useLocalCode, installAll } = await startGitolite();
  useLocalCode();
  writeScript(join(home, "local/hooks/common/pre-receive"), "echo the common hook ran");
  const old = await createRepo("old", { ...POLICY, ...cart("1.2.0") });
  const before = hooksOf(old);
  expectOneError(await old.install(), /gitolite setup" would replace/);
  await installAll();
  expect(await installAll()).toMatch(/on gitolite .* 1 so far/);
  expect(await old.refuses("downgrade", EAST, cart("1.1.0"))).toContain("the common hook ran");

  const later = await createRepo("team/later", cart("1.2.0"));
  await later.accepts(OPERATOR, cart("1.1.0"));
  await later.accepts(OPERATOR, POLICY);
  await later.refuses("downgrade", EAST, cart("1.0.0"));

  await passes(later.install());
  await gitolite("setup");
  expect((await later.refuses("downgrade", EAST, cart("1.0.0"))).match(/\[downgrade\]/g)).toHaveLength(1);

  expect(await passes(highwater(["doctor", old.bare]))).toMatch(/ok +trial/);
  expect((await passes(highwater(["doctor", root, "--all"]))).match(/ok +trial/g)).toHaveLength(2);

  await passes(highwater(["uninstall", root, "--all"]));
  expect(hooksOf(old)).toEqual(before);
  expect(await old.accepts(EAST, cart("1.1.0"))).toContain("the common hook ran");
  expect(await later.refuses("downgrade", EAST, cart("1.0.0"))).toContain("the common hook ran");
});

test("with repo-specific hooks, the option that install names keeps the hook", async () => {
  const { home, configure, createRepo, useLocalCode } = await startGitolite();
  useLocalCode();
  const repo = await createRepo("fleet", cart("1.2.0"));
  await configure("repo fleet\n  option hook.pre-receive = lint");
  const [, option] = /Add "(.*)" for/.exec(await passes(repo.install()));
  await repo.refuses("downgrade", EAST, cart("1.1.0"));
  await configure(`repo fleet\n  ${option}`);
  await repo.refuses("downgrade", EAST, cart("1.1.0"));
  expect(await repo.accepts(EAST, cart("1.3.0"))).toContain("lint ran");

  writeFileSync(join(home, ".gitconfig"), `[core]\nhooksPath = ${join(home, "elsewhere")}\n`);
  expectOneError(await repo.install(), /core\.hooksPath .* in .*\.gitconfig/);
});
