import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readConfig } from "../../../service/cli/setup/hook/config.ts";
import { configure, expectOneError, tokenOf } from "../../support/hook.ts";
import { highwater, scratch } from "../../support/process.ts";
import { cart, EAST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { front, GitLab, POLICY } from "./gitlab-support.ts";
import { installAll, published } from "./plain-support.ts";

const service = await Service.start();
const SERVICE = ["--url", service.url, "--data", service.data];
const SETTINGS = ["--on-error", "accept", "--break-glass", "pager[bot]", "--deadline", "45s", "--ca-file", "/ca.pem"];
const configOf = ({ bare }) => readConfig(join(bare, "hooks/highwater.conf"));

const TARGETS = {
  async "one repository"() {
    const { bare } = await published(service);
    return { target: [bare], file: join(bare, "hooks/highwater.conf") };
  },
  async "all of plain git"() {
    const root = scratch("host");
    const { bare } = await published(service, { at: join(root, "a.git"), policy: "mode: enforce" });
    return { target: [root, "--all"], file: join(bare, "hooks/highwater.conf") };
  },
  async "all of GitLab"() {
    const gitlab = new GitLab();
    await gitlab.project(POLICY);
    return { target: [gitlab.storage, "--all"], file: join(gitlab.hooks, "highwater.conf") };
  },
};

test.concurrent.each(Object.keys(TARGETS))("installing %s again keeps what is not given anew", async (kind) => {
  const { target, file } = await TARGETS[kind]();
  const install = async (...args) => (await highwater(["install", ...target, ...args])).text;
  expect(await install(...SERVICE, ...SETTINGS)).not.toContain("Kept");
  const first = readConfig(file);
  expect(await install()).toContain(
    `Kept from the last install: --url ${service.url}, --on-error accept, --break-glass 'pager[bot]', --deadline 45s, --ca-file /ca.pem, the token.`,
  );
  expect(readConfig(file)).toEqual(first);

  expect(await install(...SERVICE, "--on-error", "refuse", "--ca-file", "")).toContain(
    "install: --break-glass 'pager[bot]', --deadline 45s.",
  );
  expect(readConfig(file)).toEqual({ ...first, on_error: "refuse", ca_file: undefined, token: expect.any(String) });

  await install("--reset", "--on-error", "accept");
  const dropped = { break_glass: undefined, ca_file: undefined, deadline_ms: "4000" };
  expect(readConfig(file)).toEqual({ ...first, ...dropped, token: expect.any(String) });
});

test.concurrent("--all takes nothing from a repository that was installed by name", async () => {
  const root = scratch("host");
  const [named, other] = [
    await published(service, { at: join(root, "a.git") }),
    await published(service, { at: join(root, "b.git") }),
  ];
  await named.install(["--on-error", "accept"]);
  await installAll(service, root);
  expect([named, other].map((it) => configOf(it).on_error)).toEqual(["accept", "refuse"]);
});

test.concurrent("a token file and a proxy are kept, and the proxy's password is not printed", async () => {
  const repo = await published(service);
  expectOneError(await highwater(["install", repo.bare, "--data", service.data]), /--url/);
  const proxy = await front(service);
  await repo.install(["--name", "filed"]);
  const token_file = join(repo.root, "token");
  writeFileSync(token_file, `${tokenOf(repo)}\n`);
  configure(repo, { token: "", token_file, proxy: proxy.url.replace("//", "//git:hush@") });
  const { text } = await highwater(["install", repo.bare]);
  expect(text).toMatch(/as "filed".*--proxy http:\/\/\*\*\*@127.*the token in /s);
  expect(text).not.toContain("hush");
  proxy.requests = 0;
  await repo.refuses("downgrade", EAST, cart("1.1.0"));
  expect(proxy.requests).toBeGreaterThan(0);
});
