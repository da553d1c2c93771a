import { describe, expect, test } from "vitest";
import { GitHub } from "../../support/github.ts";
import { HostedRepo } from "../../support/github-repo.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { TestRegistry } from "../../support/registry.ts";
import { cart, EAST, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import * as landing from "../autocommit/support.ts";
import { served, sourceRepo, tagOf } from "./support.ts";

const registry = await TestRegistry.start();
const ALLOW_REGISTRY = ["--allow-registry", registry.host];
const app = (name, value) => ({ [`${name}.yaml`]: `image: ${registry.image(name)}:${value}\n` });
const linesOf = ({ stdout }) => stdout.trim().split("\n").map(JSON.parse);

describe.concurrent("the local commands", async () => {
  const source = await sourceRepo();
  const [late, newest] = await source.publish(2);
  const url = `${(await served(source)).origin}/acme/cart.git`;
  const allow = ["--allow-source", url];
  const repo = await Repo.create();
  await repo.past(EAST, { ...cart(newest), ".highwater.yaml": `sources: [{repository: "${url}"}]\n` });
  await repo.past(EAST, cart(late));
  const local = (...args) => highwater([...args, "-C", repo.work]);

  test("check and replay refuse a late build, and say so when they may not look", async () => {
    const finding = { rule: "downgrade", order: "down", message: expect.stringContaining("1 commit before") };
    const checked = await local("check", "main~", "main", "--format", "json", ...allow);
    expect([checked.status, JSON.parse(checked.stdout).findings]).toMatchObject([1, [finding]]);
    expect(linesOf(await local("replay", "--format", "jsonl", ...allow))).toMatchObject([finding]);
    expect(await local("check", "main~", "main")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("[unverified]"),
    });
    expect(linesOf(await local("replay", "--format", "jsonl"))).toMatchObject([{ rule: "unverified", level: "warn" }]);
  });

  test("pins and explain show the floor and the commit", async () => {
    const [pin] = JSON.parse((await local("pins", "--format", "json", ...allow)).stdout);
    expect([pin.floor, pin.belowFloor, tagOf(pin.commit)]).toEqual([newest, true, late]);
    const { stdout } = await local("explain", "cart", ...allow);
    expect(stdout).toMatch(/Evidence: commit \w{7} of acme\/cart, on its default branch[\s\S]* down\n/);
    expect((await local("pins")).stderr).toContain("[unverified]");
  });

  test("compare asks the policy's source, one named in full, or the repository at hand", async () => {
    const compared = async (...args) =>
      (await highwater(["compare", newest, late, ...args], { cwd: scratch() })).stdout;
    expect(await compared("-C", repo.work, ...allow)).toBe("down\n");
    expect(await compared("--allow-source", source.bare)).toBe("down\n");
    expect(await compared("-C", source.work)).toBe("down\n");
    expect(await compared()).toBe("unordered\n");
  });

  test("check is undecided under evidence: required, and names the pin", async () => {
    const strict = await Repo.create();
    await strict.past(EAST, {
      ...cart(newest),
      ".highwater.yaml": "evidence: required\nsources: [{repository: /gone}]\n",
    });
    await strict.past(EAST, cart(late));
    const { status, stdout } = await highwater([
      "check",
      "main~",
      "main",
      "-C",
      strict.work,
      "--allow-source",
      "/gone",
    ]);
    expect(status).toBe(2);
    expect(stdout).toMatch(/\[undecided\].*\n.*\[unverified\] cart\.yaml:7.*\n.*no such repository/);
  });

  test("a shallow source is not taken for a whole one", async () => {
    const shallow = `${scratch()}/cart`;
    await source.git(["clone", "-q", "--depth=1", `file://${source.bare}`, shallow]);
    const { stdout, stderr } = await highwater(["compare", newest, late, "--allow-source", shallow], {
      cwd: scratch(),
    });
    expect([stdout, stderr]).toEqual(["unordered\n", expect.stringContaining("it is a shallow clone")]);
  });

  test("they ask an allowed registry", async () => {
    const [stale, fresh] = [1, 2].map(() => `stable@${registry.push("local", "stable")}`);
    const digests = await Repo.create();
    for (const value of [stale, fresh, stale, "9.9.9"])
      await digests.past(EAST, app("local", value), { secondsAgo: 0 });
    const run = (...args) => highwater([...args, "-C", digests.work, ...ALLOW_REGISTRY]);
    const lines = linesOf(await run("replay", "--format", "jsonl", "--all"));
    expect(lines.map(({ rule, order }) => `${rule} ${order}`)).toEqual([
      "null up",
      "downgrade down",
      "flap down",
      "missing unordered",
    ]);
    expect((await run("pins")).stdout).toContain("not in its registry");
    expect((await run("compare", stale, fresh, "--image", registry.image("local"))).stdout).toBe("up\n");
    expect((await run("compare", ...[fresh, stale].map((it) => `${registry.image("local")}:${it}`))).stdout).toBe(
      "down\n",
    );
  });

  test.each([
    ["--allow-source", "acme/api", /Give a URL or an absolute path/],
    ["--allow-registry", "https://ghcr.io", /Give HOST or HOST:PORT/],
  ])("%s %s is an error", async (flag, value, message) => {
    expect(await local("pins", flag, value)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });
});

describe.concurrent("the service", async () => {
  const service = await Service.start({ args: ALLOW_REGISTRY });

  test("never calls a digest stale on a cached answer", async () => {
    const next = () => app("fast", `stable@${registry.push("fast", "stable")}`);
    const repo = await Repo.guarded(service, next());
    for (let round = 0; round < 3; round++) expect(await repo.accepts(EAST, next())).not.toContain("remote:");
  });

  test("raises an alert for a withdrawn image, which lasts until the pin moves on", async () => {
    for (const tag of ["1.1.0", "1.2.0", "1.2.1"]) registry.push("pulled", tag);
    const repo = await landing.landing(service, app("pulled", "1.1.0"), "withdrawn: allow\n");
    await repo.accepts(EAST, app("pulled", "1.2.0"));
    registry.delete("pulled", "1.2.0");
    expect(await repo.accepts(EAST, app("pulled", "1.1.0"))).toContain("It is gone from the registry");
    const open = async () => (await landing.api(repo, "alerts")).items.filter(({ cleared }) => !cleared);
    const alert = await eventually("the alert", async () => (await open())[0]);
    expect(alert).toMatchObject({ event: "rollback", text: expect.stringContaining("1.2.0 was withdrawn") });
    await repo.accepts(EAST, app("pulled", "1.2.1"));
    await eventually("it clears", async () => (await open()).length === 0);
  });

  test("looks a HelmRelease's chart up in its HelmRepository, and follows a withdrawn one", async () => {
    for (const version of ["1.1.0", "1.2.0"]) registry.pushChart("charts/shop", version);
    const release = (version) => ({
      "release.yaml": `kind: HelmRelease\nmetadata: {name: shop}\nspec:\n  chart:\n    spec:\n      chart: shop\n      version: ${version}\n      sourceRef: {kind: HelmRepository, name: own}\n`,
    });
    const repo = await Repo.guarded(service, {
      ...release("1.1.0"),
      "charts.yaml": `kind: HelmRepository\nmetadata: {name: own}\nspec: {url: "oci://${registry.host}/charts"}\n`,
      ".highwater.yaml": "kinds: {chart: enforce}\nmissing: refuse\nwithdrawn: allow\n",
    });
    await repo.refuses("missing", EAST, release("1.30.0"));
    expect(await repo.accepts(EAST, release("1.2.0"))).not.toContain("remote:");
    await repo.refuses("downgrade", EAST, release("1.1.0"));
    registry.delete("charts/shop", "1.2.0");
    expect(await repo.accepts(EAST, release("1.1.0"))).toContain("It is gone from the registry");
  });

  test("lets intake wait for an image that is not published yet", async () => {
    registry.push("slow", "1.0.0");
    const repo = await landing.landing(service, app("slow", "1.0.0"), `missing: refuse\n${landing.INTAKE("1s")}`);
    await landing.onSide(repo, "intake/east", landing.EAST, app("slow", "1.1.0"));
    await eventually("it waits", async () => JSON.stringify(await landing.api(repo, "waiting")).includes("[missing]"));
    registry.push("slow", "1.1.0");
    await landing.waitFor(repo, "slow.yaml", "1.1.0");
  });

  test("lets intake choose the registry's digest", async () => {
    const [first, stale, fresh] = [1, 2, 3].map(() => `stable@${registry.push("batch", "stable")}`);
    const repo = await landing.landing(service, app("batch", first), landing.INTAKE("5s"));
    await landing.onSide(repo, "intake/east", landing.EAST, app("batch", fresh));
    await landing.onSide(repo, "intake/west", landing.WEST, app("batch", stale));
    await landing.waitFor(repo, "batch.yaml", fresh);
    await landing.settled(repo);
    expect(await repo.bareGit("log", "-p", "main")).not.toContain(stale);
  });
});

describe.concurrent("a pull request on GitHub", async () => {
  const github = await GitHub.start();
  await github.serve();

  test("for an older commit of the repository fails once a newer one has landed", async () => {
    const repo = await HostedRepo.on(github, cart("sha-0fe12ab3"));
    const tags = [];
    for (const text of ["one", "two"]) tags.push(tagOf(await repo.push(OPERATOR, { "src/main.txt": text })));
    await repo.push(EAST, cart(tags[1]));
    const run = await (await repo.propose(EAST, cart(tags[0]))).check();
    expect([run.conclusion, run.output.summary]).toEqual(["failure", expect.stringContaining("1 commit before")]);
  });

  test("is undecided while evidence that the policy requires is lacking", async () => {
    const policy = "evidence: required\nsources: [{repository: /srv/acme/cart}]\n";
    const repo = await HostedRepo.on(github, cart("sha-0fe12ab3"), { policy });
    const run = await (await repo.propose(EAST, cart("sha-1fe12ab3"))).check();
    expect(run).toMatchObject({ conclusion: "failure", output: { title: "Could not decide" } });
    expect(run.output.summary).toContain("--allow-source does not allow it");
  });
});
