import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { expectOneError, writeScript } from "../../support/hook.ts";
import { highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

/** Like Forgejo 16's: every central hook, then the repository's but "gitea", with no early stop. */
const DISPATCHER = `input=$(cat) status=0
for hook in "$0".d/* "./hooks/\${0##*/}".d/*; do
  case $hook in ./*/gitea) continue ;; esac
  [ -x "$hook" ] || continue
  echo "$input" | "$hook" || status=1
done
exit $status`;

test("Forgejo 16's central hooks guard all repositories, and one with its own hook only once", async () => {
  const [service, data] = [await Service.start(), scratch("forgejo")];
  const [root, home] = [join(data, "forgejo-repositories"), join(data, "home")];
  for (const name of ["pre-receive", "post-receive"]) {
    writeScript(join(home, "hooks", name), DISPATCHER);
    writeScript(join(home, "hooks", `${name}.d/gitea`), "echo Forgejo ran");
  }
  writeFileSync(join(home, ".gitconfig"), `[core]\nhooksPath = ${home}/hooks\n[receive]\nprocReceiveRefs = refs/for\n`);
  const create = async (name, id) => {
    const repo = await Repo.create(service);
    const bare = join(root, "ops", `${name}.git`);
    mkdirSync(dirname(bare), { recursive: true });
    renameSync(repo.bare, bare);
    rmSync(join(bare, "hooks"), { recursive: true, force: true });
    const env = `HOME=${home} GITEA_REPO_ID=${id} GITEA_REPO_USER_NAME=ops GITEA_REPO_NAME=${name}`;
    await repo.git(["config", "remote.origin.receivepack", `env -u GIT_CONFIG_GLOBAL ${env} git-receive-pack`]);
    await repo.git(["remote", "set-url", "origin", bare]);
    await repo.accepts(OPERATOR, { ".highwater.yaml": "version: 1\n", ...cart("1.2.0") });
    return Object.assign(repo, { bare });
  };
  const refusals = async (repo) =>
    (await repo.refuses("downgrade", EAST, cart("1.1.0"))).match(/Forgejo ran|\[downgrade\]/g);
  const once = ["Forgejo ran", "[downgrade]"];

  const first = await create("first", 1);
  const before = readdirSync(home, { recursive: true });
  const settings = ["--url", service.url, "--data", service.data, "--deadline", "30s"];
  expect((await highwater(["install", root, "--all", ...settings])).text).toContain("on forgejo");
  const later = await create("later", 2);
  expect(await refusals(later)).toEqual(once);
  expect((await first.install()).status).toBe(0);
  expect(await refusals(first)).toEqual(once);
  const again = await highwater(["install", root, "--all", "--every", ...settings]);
  expect(again.stdout.match(/ops\/first .*/g)).toEqual(["ops/first  keeps its own hook"]);

  await highwater(["uninstall", root, "--all"]);
  expect(readdirSync(home, { recursive: true })).toEqual(before);
  expect(await refusals(first)).toEqual(once);
  await later.accepts(EAST, cart("1.1.0"));

  await later.bareGit("config", "core.hooksPath", "elsewhere");
  expectOneError(await later.install(), /core\.hooksPath is "elsewhere"/);
});
