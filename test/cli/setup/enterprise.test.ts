import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeScript } from "../../support/hook.ts";
import { highwater, run, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, pushedBy, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { front, POLICY, pushWith, seeded, settingsFor } from "./gitlab-support.ts";

const service = await Service.start();
const proxy = await front(service);
const script = join(scratch(), "highwater.sh");
const steps = await highwater(["bundle", "--host", "github-enterprise", "--out", script, ...settingsFor(proxy)]);

/** One script, no post-receive, none of the server's environment, and only standard output is shown. */
async function hosted(name, files, hook = script) {
  const repo = await seeded(files);
  const kept = "$(env | grep -E '^(GITHUB_|GIT_PUSH_OPTION_|GIT_.*OBJECT_DIR|GIT_QUARANTINE)')";
  const body = `IFS='\n'\nset -f\nexec env -i ${kept} GIT_DIR="$PWD" "${hook}" 2>/dev/null`;
  writeScript(join(repo.bare, "hooks/pre-receive"), body);
  pushWith(repo, (who) => ({
    GITHUB_REPO_NAME: name,
    GITHUB_USER_LOGIN: who.pusher ?? who.name,
    GITHUB_VIA: who.via,
    ...(who.key && { GITHUB_PUBLIC_KEY_FINGERPRINT: who.key }),
  }));
  return repo;
}

test("the script is private, and its limits are said", () => {
  expect(statSync(script).mode & 0o777).toBe(0o700);
  expect(steps.stderr).toMatch(/holds the token[\s\S]*after 5s/);
});

test("a bot's pull request that a person merges ends a hold, and its commit through the API does not", async () => {
  const repo = await hosted("acme/held", POLICY);
  await repo.accepts(OPERATOR, cart("1.1.0"), DECLARED);
  const via = (way) => ({ ...pushedBy(EAST, "operator"), via: way });
  await repo.refuses("hold", via("git refs update api"), cart("1.2.0"));
  expect(await repo.accepts(via("pull request merge button"), cart("1.2.0"))).toContain("operator ends the hold");
});

test("the printed command sends the history from a mirror clone, so the first push takes one request", async () => {
  const repo = await hosted("acme/mirrored", POLICY);
  const command = /^ +(git clone .*)$/m.exec(steps.stdout)[1].replace("CLONE_URL", repo.bare);
  const nameless = await run("sh", ["-c", command.replace(" OWNER/NAME", "")], { cwd: scratch() });
  expect(nameless).toMatchObject({ status: 2, stderr: expect.stringContaining("sync OWNER/NAME") });
  const sent = await run("sh", ["-c", command.replace("OWNER/NAME", "acme/mirrored")], { cwd: scratch() });
  expect(sent.text).toContain("main: 2 commits, 1 pin");
  proxy.requests = 0;
  await repo.refuses("downgrade", WEST, cart("1.1.0"));
  expect(proxy.requests).toBe(1);
});

test("a repository costs no request until it opts in, and then knows keys, pushers and options", async () => {
  const repo = await hosted("acme/late");
  proxy.requests = 0;
  await repo.accepts(OPERATOR, { ".highwater.yaml": "rollbackBy: [release]\n" });
  expect(proxy.requests).toBe(0);
  await repo.accepts({ ...EAST, key: "SHA256:one" }, cart("1.3.0"));
  await repo.refuses("window", { ...EAST, key: "SHA256:two" }, cart("1.4.0"));
  const push = ["-o", "rollback=it crashes", "HEAD"];
  await repo.refuses("downgrade", OPERATOR, cart("1.1.0"), { push });
  await repo.accepts(pushedBy(OPERATOR, "release"), cart("1.1.0"), { push });
});

test("wikis and pull request refs are left alone", async () => {
  const [wiki, repo] = [await hosted("acme/docs.wiki", POLICY), await hosted("acme/docs", POLICY)];
  proxy.requests = 0;
  await wiki.accepts(WEST, cart("1.1.0"));
  await repo.accepts(WEST, cart("1.1.0"), { push: ["HEAD:refs/pull/1/head"] });
  expect(proxy.requests).toBe(0);
});

test("with one repository's token it needs no policy file", async () => {
  const [own, token] = [join(scratch(), "own.sh"), await service.token("--repository", "acme/own")];
  await highwater(["bundle", "--host", "ghes", "--out", own, "--token", token, ...settingsFor(service)]);
  await (await hosted("acme/own", {}, own)).refuses("downgrade", WEST, cart("1.1.0"));
});
