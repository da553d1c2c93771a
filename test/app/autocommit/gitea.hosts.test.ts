import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Gitea } from "../../support/gitea.ts";
import { highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { INTAKE, SALVAGE, waitFor } from "./support.ts";

const ACCOUNT = { name: "highwater", email: "highwater@example.test" };
const GUEST = { name: "guest", email: "guest@example.test" };
let gitea: Gitea;
let service: Service;

beforeAll(async () => {
  gitea = await Gitea.start();
  for (const user of [ACCOUNT, EAST, WEST, GUEST]) await gitea.addUser(user);
  const folder = scratch("credentials");
  writeFileSync(join(folder, "store"), `${gitea.remote("", ACCOUNT.name).replace(/\/\.git$/, "")}\n`);
  writeFileSync(join(folder, "gitconfig"), `[credential]\nhelper = store --file ${join(folder, "store")}\n`);
  service = await Service.start({ env: { GIT_CONFIG_GLOBAL: join(folder, "gitconfig") } });
});

/** A private repository whose main only these accounts may push to. */
async function protectedRepo(name, policy, pushers) {
  const repo = await gitea.createRepo(service, name);
  await repo.past(OPERATOR, { ...cart("1.2.0"), ...search("2.0.0"), ".highwater.yaml": policy });
  await repo.pushPasses(OPERATOR);
  await gitea.api("PATCH", `/repos/${repo.path}`, { private: true });
  await gitea.api("POST", `/repos/${repo.path}/branch_protections`, {
    rule_name: "main",
    enable_push: true,
    enable_push_whitelist: true,
    push_whitelist_usernames: pushers.map((user) => user.name),
  });
  return repo;
}

async function passes(command) {
  const { status, text } = await command;
  expect(status, text).toBe(0);
}

async function expectSalvage(repo) {
  const [guest, west] = await Promise.all([GUEST, WEST].map(({ name }) => gitea.open(service, repo.path, name)));
  expect(await guest.refuses("downgrade", WEST, { ...cart("1.1.0"), ...search("6.0.0") })).not.toContain("Salvaged");
  expect(await west.refuses("downgrade", WEST, { ...cart("1.1.0"), ...search("2.1.0") })).toContain("Salvaged");
  await waitFor(repo, "search.yaml", "2.1.0");
  expect(await repo.landed("cart.yaml")).toContain("1.2.0");
}

async function expectIntake(repo) {
  const start = await repo.bareGit("rev-parse", "main");
  const [east, west] = await Promise.all([EAST, WEST].map(({ name }) => gitea.open(service, repo.path, name)));
  await east.commit(EAST, cart("1.4.0"));
  await west.commit(WEST, { ...cart("1.3.0"), ...search("2.2.0") });
  expect((await east.push(EAST)).text).toMatch(/protected branch/);
  await Promise.all([
    east.pushPasses(EAST, ["HEAD:refs/heads/intake/east"]),
    west.pushPasses(WEST, ["HEAD:refs/heads/intake/west"]),
  ]);
  await waitFor(repo, "search.yaml", "2.2.0");
  expect(await repo.landed("cart.yaml")).toContain("1.4.0");
  expect(await repo.bareGit("log", "--format=%an", `${start}..main`)).toBe("highwater-bot");
}

test("salvage and intake write to a branch that only the service may push to", async () => {
  const repo = await protectedRepo("fleet", SALVAGE + INTAKE("5s"), [ACCOUNT]);
  await passes(repo.install(["--push-url", `${gitea.url}/${repo.path}.git`]));
  await expectSalvage(repo);
  await expectIntake(repo);
});

test("one template gives every repository of the server its push URL", async () => {
  const salvaging = await protectedRepo("shop", SALVAGE, [ACCOUNT, WEST, GUEST]);
  const batching = await protectedRepo("edge", INTAKE("5s"), [ACCOUNT]);
  const settings = ["--url", service.url, "--data", service.data, "--deadline", "30s"];
  await passes(highwater(["install", gitea.root, "--all", ...settings, "--push-url", `${gitea.url}/{repository}.git`]));
  await Promise.all([expectSalvage(salvaging), expectIntake(batching)]);
});
