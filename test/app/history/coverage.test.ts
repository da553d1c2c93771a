import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ask } from "../../server/web/support.ts";
import { eventually, highwater } from "../../support/process.ts";
import { cart, EAST, OPERATOR, pushedBy, Repo, SHIP_PINS, ship } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { api, EAST as BOT, INTAKE, landing, onSide, SALVAGE, waitFor } from "../autocommit/support.ts";

const service = await Service.start();

const chart = (version) => ({ "edge.yaml": `releases:\n- {name: edge, chart: acme/edge, version: ${version}}\n` });

describe.concurrent("the policy's pins", () => {
  test("count their history from the install on, in the hook and in check", async () => {
    const repo = await Repo.create(service);
    for (const tag of ["2.0.0", "nightly"]) await repo.past(EAST, ship(tag));
    await repo.guard({ policy: SHIP_PINS });
    await repo.commit(EAST, ship("1.0.0"));
    expect(await highwater(["check", "-C", repo.work, "HEAD~", "HEAD"])).toMatchObject({ status: 1 });
    expect(await repo.pushFails("downgrade", EAST)).toContain("2.0.0");
  });

  test("have their history read each time that they change, with its pushers and declarations", async () => {
    const repo = await landing(service, cart("1.0.0"), "window: off\n");
    const pins = async () => (await api(repo, "pins?place=deploy")).items;
    await repo.accepts(EAST, ship("3.0.0"));
    await repo.accepts(pushedBy(OPERATOR, "oncall"), ship("2.0.0"), { push: ["-o", "rollback=it leaks", "HEAD"] });

    await repo.accepts(OPERATOR, { ".highwater.yaml": SHIP_PINS });
    await repo.refuses("downgrade", EAST, ship("1.0.0"));
    await eventually("the history is read again", async () => (await pins())[0]?.holds.length > 0);
    expect(await repo.refuses("hold", EAST, ship("3.0.0"))).toMatch(/oncall.*it leaks/);

    await repo.accepts(OPERATOR, { ".highwater.yaml": "window: off\n" });
    await eventually("the pin is gone", async () => (await pins()).length === 0);
    await repo.accepts(EAST, ship("1.0.0"));
  });

  test("say so when a pattern is too costly for a file that held versions", async () => {
    const policy = "pins:\n- {paths: [deploy], pattern: '^ship \\S{1,400} (?P<tag>\\S{1,400})$'}\n";
    const repo = await Repo.guarded(service, ship("2.0.0"), { policy });
    const padded = `ship acme/api 1.0.0\n${"# more\n".repeat(10_000)}`;
    expect(await repo.refuses("unreadable", EAST, { "deploy/list.txt": padded })).toContain("too costly");
  });
});

describe.concurrent("taking a marker off", () => {
  test.each([
    ["v.yaml", "release: VALUE # highwater: acme/web\n", "release: VALUE\n"],
    ["v.yaml", 'a: |\n  b: VALUE # {"$imagepolicy": "ns:web:tag"}\n', "a: |\n  b: VALUE\n"],
    ["v.env", "# renovate: datasource=docker depName=acme/web\nRELEASE=VALUE\n", "RELEASE=VALUE\n"],
    ["v.jsonnet", "{ release: 'VALUE' // highwater: acme/web\n}\n", "{ release: 'VALUE' }\n"],
    ["Dockerfile", "FROM a\n# highwater: acme/web\nENV RELEASE=VALUE\n", "FROM a\nENV RELEASE=VALUE\n"],
  ])("in %s hides nothing, and ends the pin: %j", async (path, marked, bare) => {
    const file = (text, value) => ({ [path]: text.replace("VALUE", value) });
    const repo = await Repo.guarded(service, file(marked, "2.0.0"));
    expect(await repo.refuses("downgrade", EAST, file(bare, "1.0.0"))).toContain("takes its marker off");
    await repo.accepts(EAST, file(bare, "2.1.0"));
    expect((await highwater(["pins", "-C", repo.work])).stdout).toContain("no pins");
    await repo.accepts(EAST, file(bare, "1.0.0"));
  });
});

describe.concurrent("a file that stops parsing", () => {
  const template = (tag) => `{{ if .a }}\nimage: web:${tag}\n{{ end }}\n`;

  test("is unreadable if it was YAML, and its pins are still followed as a template's", async () => {
    const repo = await Repo.guarded(service, { "a.yaml": "image: web:2.0.0\n" });
    await repo.refuses("unreadable", EAST, { "a.yaml": template("2.0.0") });
    await repo.refuses("downgrade", OPERATOR, { "a.yaml": template("1.0.0") });
    await repo.accepts(OPERATOR, { "a.yaml": template("2.0.0") });
    expect(await repo.accepts(EAST, { "a.yaml": `${template("2.1.0")}{{ [ \n` })).not.toContain("remote:");
  });

  test("is not, if it is read by line or has no extension", async () => {
    const files = { "a.env": "WEB_TAG=2.0.0\n", web: "image_tag: 2.0.0\n", "a.tf": 'image = "web:2.0.0"\n' };
    const repo = await Repo.guarded(service, files);
    const broken = { "a.env": Buffer.alloc(9), web: "image_tag: [\n", "a.tf": `image = ${"{".repeat(999)}` };
    expect(await repo.accepts(EAST, broken)).not.toContain("remote:");
    await repo.refuses("downgrade", EAST, { web: "image_tag: 1.0.0\n" });
  });

  test("only warns if it held no enforced kind", async () => {
    const repo = await Repo.guarded(service, chart("2.0.0"));
    expect(await repo.accepts(EAST, { "edge.yaml": "releases: [chart\n" })).toContain("[unreadable]");
  });
});

describe("a large file with no extension", () => {
  async function largestInMirror(editHook) {
    const own = await Service.start();
    const repo = await Repo.guarded(own, { web: "image_tag: 2.0.0\n" });
    const hook = join(repo.bare, "hooks/pre-receive");
    writeFileSync(hook, editHook(readFileSync(hook, "utf8")));
    for (const _ of [1, 2]) await repo.accepts(OPERATOR, { "bin/tool": randomBytes(3 << 20) });
    await repo.refuses("downgrade", EAST, { "bin/tool": randomBytes(3 << 20), web: "image_tag: 1.0.0\n" });
    const mirror = join(own.data, "mirrors", readdirSync(join(own.data, "mirrors"))[0]);
    const sizes = await repo.git([
      "--git-dir",
      mirror,
      "cat-file",
      "--batch-all-objects",
      "--batch-check=%(objectsize)",
    ]);
    return Math.max(...sizes.split("\n").map(Number));
  }

  test("is never sent", async () => {
    expect(await largestInMirror((hook) => hook)).toBeLessThan(1000);
  });

  test("is sent by a hook that cannot be asked for its size alone", async () => {
    expect(await largestInMirror((hook) => hook.replace(" small) ", " unknown) "))).toBe(3 << 20);
  });
});

describe.concurrent("the service's own commits", () => {
  const everyKind = (version) => ({
    ...chart(version),
    ...ship(version),
    "prod.env": `export WEB_TAG="${version}"\r\n`,
    "kustomization.yaml": `resources:\n- https://g.io/acme/op?ref=v${version}\n`,
    Dockerfile: `ARG V=${version}\nFROM python:\${V}-slim\n`,
  });

  test("salvage every kind of pin", async () => {
    const repo = await landing(service, { ...everyKind("1.0.0"), ...cart("2.0.0") }, SALVAGE + SHIP_PINS);
    await repo.refuses("downgrade", BOT, { ...everyKind("1.1.0"), ...cart("1.0.0") });
    await waitFor(repo, "edge.yaml", "1.1.0");
    for (const [path, text] of Object.entries(everyKind("1.1.0"))) expect(await repo.landed(path)).toBe(text.trim());
    const [batch] = await eventually("it is listed", async () => {
      const { items } = await api(repo, "landings");
      return items.length > 0 && items;
    });
    expect(batch.landed.map(({ kind }) => kind).sort()).toEqual(["chart", "image", "image", "image", "other"]);
    await eventually("charts are listed", async () => (await api(repo, "pins?kind=chart")).items[0]?.tag === "1.1.0");
    expect((await api(repo, "pins?kind=chart")).items).toMatchObject([{ kind: "chart", image: "acme/edge" }]);
    const { text } = await ask(`${service.url}/pins?kind=chart`, { token: repo.viewer });
    expect(text.match(/(?<=">)[\w/.]+ \(\w+\)(?=<)/g)).toEqual(["acme/edge (chart)"]);
  });

  test("never lower a kind that only warns", async () => {
    const repo = await landing(service, { ...chart("2.0.0"), ...cart("1.0.0") }, INTAKE("1s"));
    await onSide(repo, "intake/east", BOT, { ...chart("1.0.0"), ...cart("1.1.0") });
    await waitFor(repo, "cart.yaml", "1.1.0");
    expect(await repo.landed("edge.yaml")).toContain("2.0.0");
    expect(await repo.bareGit("log", "-1", "--format=%B")).toMatch(/Left out:\n.*acme\/edge \(chart\).*\[downgrade\]/);
  });
});
