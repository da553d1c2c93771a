import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Api } from "../../server/api/support.ts";
import { ask } from "../../server/web/support.ts";
import { GitHub } from "../../support/github.ts";
import { HostedRepo } from "../../support/github-repo.ts";
import { eventually, highwater } from "../../support/process.ts";
import { TestRegistry } from "../../support/registry.ts";
import { DECLARED, EAST, OPERATOR, Repo } from "../../support/repo.ts";
import { metric, Receiver, watched } from "./support.ts";

const NAME = "acme/web";
const IMAGE_POLICY =
  'kind: ImagePolicy\nmetadata: {name: web}\nspec: {imageRepositoryRef: {name: web}, policy: {semver: {range: "1.x"}}}\n';

/** A registry with these tags, and a service whose repository has two pins at `at`. */
async function fleet(tags, { at = "1.0.0", after = "2s", isAllowed = true } = {}) {
  const registry = await TestRegistry.start();
  for (const tag of tags) registry.push(NAME, tag);
  const flags = ["--behind-after", after, "--allow-registry", registry.host];
  const { receiver, service } = await watched(isAllowed ? flags : flags.slice(0, 2));
  const web = (tag) => {
    const text = `image: ${registry.image(NAME)}:${tag} # {"$imagepolicy": "apps:web"}\n`;
    return { "east.yaml": text, "west.yaml": text };
  };
  const repo = await Repo.guarded(service, { ...web(at), "policy.yaml": IMAGE_POLICY });
  const api = await Api.of(service);
  const listings = () => registry.count("GET", "/tags/list");
  return {
    ...{ registry, receiver, service, repo, api, web, flags, listings },
    open: () => api.list("/alerts", { event: "behind", state: "open" }),
    /** Waits until the registry has been asked for tags this many more times. */
    listed(times) {
      const wanted = listings() + times;
      return eventually("the tags are listed", () => listings() >= wanted);
    },
  };
}

test.concurrent("a tag that nobody writes raises one alert, shown everywhere until the pins catch up", async () => {
  const { registry, receiver, service, repo, api, web, open, listed } = await fleet(["1.0.0", "2.0.0"]);
  await listed(7);
  expect(await open()).toEqual([]);
  const published = Date.now();
  registry.push(NAME, "1.1.0");
  const raised = await receiver.gets("behind");
  expect(Date.now() - published).toBeGreaterThanOrEqual(2000);
  expect(raised.changes).toMatchObject(
    ["east.yaml", "west.yaml"].map((file) => ({ file, from: "1.0.0", to: "1.1.0" })),
  );
  expect(await metric(service, 'open_alerts{event="behind"}')).toBe(1);
  expect((await highwater(["status", "--url", service.url, "--token", api.token])).stdout).toMatch(
    /\[behind\].*1\.1\.0/s,
  );
  expect((await ask(`${service.url}/`, { token: api.token })).text).toMatch(/badge[^>]*>behind/);

  registry.push(NAME, "1.2.0");
  await eventually("it names the newer tag", async () => (await open())[0].text.includes("1.2.0"));
  expect(await open()).toMatchObject([{ id: raised.alert, since: raised.since }]);
  await repo.accepts(EAST, web("1.2.0"));
  await receiver.gets("behind-cleared");
  expect(receiver.events).toEqual(["behind", "behind-cleared"]);
});

test.concurrent("a registry that fails neither raises nor clears it, and a tag that goes clears it", async () => {
  const { registry, receiver, open, listed } = await fleet(["1.0.0"], { after: "4s" });
  registry.push(NAME, "1.1.0");
  // Only one listing may show the tag. On a busy machine, a second could come after 4s and rightly raise the alert.
  registry.intercept = ({ path, headers }) => {
    if (!path.includes("/tags/list") || !headers.authorization) return;
    registry.intercept = undefined;
    setImmediate(() => Object.assign(registry, { failure: 500 }));
  };
  await eventually("the tag is listed", () => registry.failure);
  await sleep(5000);
  expect(await open()).toEqual([]);
  registry.failure = 0;
  await receiver.gets("behind");
  registry.failure = 500;
  await listed(2);
  expect(await open()).toHaveLength(1);
  registry.delete(NAME, "1.1.0");
  registry.failure = 0;
  await receiver.gets("behind-cleared");
});

test.concurrent("it follows --allow-registry over restarts with no push, and keeps its clock", async () => {
  const { receiver, service, registry, flags, open, listed } = await fleet(["1.0.0", "1.1.0"], {
    after: "6s",
    isAllowed: false,
  });
  const without = service.args;
  async function restart(args) {
    await service.kill("SIGTERM");
    const stopped = Date.now();
    await Object.assign(service, { args }).boot();
    return stopped;
  }
  await sleep(3000);
  expect(registry.requests).toEqual([]);
  await restart([...without, ...flags]);
  await listed(3);
  expect(await open()).toEqual([]);
  const stopped = await restart(service.args);
  expect(Date.parse((await receiver.gets("behind")).since)).toBeLessThan(stopped);
  await restart(without);
  await receiver.gets("behind-cleared");
});

test.concurrent("a held tag raises none, and nor does a repository that is no longer guarded", async () => {
  const { registry, receiver, repo, web, open, listed } = await fleet(["1.0.0", "1.1.0"], { at: "1.1.0" });
  await repo.accepts(OPERATOR, web("1.0.0"), DECLARED);
  await listed(8);
  expect(await open()).toEqual([]);
  registry.push(NAME, "1.2.0");
  await receiver.gets("behind");
  await highwater(["uninstall", repo.bare]);
  await receiver.gets("behind-cleared");
});

test.concurrent("a listing that hangs holds up neither other alerts nor the service's end", async () => {
  const { registry, receiver, service, repo, web, listed } = await fleet(["1.0.0", "0.9.0"]);
  registry.intercept = ({ path }) => path.endsWith("/tags/list");
  await listed(1);
  await repo.accepts(OPERATOR, web("0.9.0"), DECLARED);
  await receiver.gets("rollback");
  await service.kill("SIGTERM");
  expect([service.child.exitCode, service.log]).toEqual([0, expect.not.stringContaining("job")]);
});

test.concurrent("a repository on GitHub raises it too", async () => {
  const [github, registry, receiver] = await Promise.all([GitHub.start(), TestRegistry.start(), Receiver.start()]);
  for (const tag of ["1.0.0", "1.1.0"]) registry.push(NAME, tag);
  await github.serve({
    args: ["--behind-after", "2s", "--allow-registry", registry.host, "--notify-url", receiver.url],
  });
  const repo = await HostedRepo.on(github, {
    "values.yaml": 'tag: 1.0.0 # {"$imagepolicy": "apps:web:tag"}\n',
    "policy.yaml": IMAGE_POLICY,
    "scan.yaml": `kind: ImageRepository\nmetadata: {name: web}\nspec: {image: "${registry.image(NAME)}"}\n`,
  });
  await repo.push(OPERATOR, { "README.md": "Fleet\n" });
  expect((await receiver.gets("behind")).changes).toMatchObject([{ image: registry.image(NAME), to: "1.1.0" }]);
});
