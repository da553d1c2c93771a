import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually, highwater } from "../../support/process.ts";
import { DECLARED, EAST, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { api, landing } from "../autocommit/support.ts";
import { component, deployment, kustomization, WEB } from "./overlay-support.ts";

const service = await Service.start();

const base = (tag, name = WEB) => ({
  "base/web.yaml": deployment("web", { web: tag ? `${name}:${tag}` : name }),
  ...kustomization("base", { resources: ["web.yaml"] }),
});
const entry = (newTag, name = WEB) => ({ images: [{ name, newTag }] });
const prod = (fields) => kustomization("prod", { resources: ["../base"], ...fields });
const argo = (tag, app = "-prod") => ({
  [`prod/.argocd-source${app}.yaml`]: tag ? `kustomize:\n  images:\n  - ${WEB}:${tag}\n` : null,
});
const START = { ...base("0.9.0"), ...prod(entry("1.6.0")) };
const WITH_COMPONENT = { ...base("0.9.0"), ...component("pins", entry("1.6.0")), ...prod({ components: ["../pins"] }) };
const READS_IMAGE = { replacements: [{ source: { fieldPath: "spec.image" }, targets: [{ fieldPaths: ["data.a"] }] }] };
const patch = (tag) => ({ patches: [{ patch: deployment("web", { web: `${WEB}:${tag}` }) }] });

/** What `check` finds when automation commits `change` on top of `start`, as "rule level file from>to". */
async function findings(start, change) {
  const repo = await Repo.create(service);
  await repo.past(OPERATOR, start);
  await repo.commit(EAST, change);
  const { stdout } = await highwater(["check", "-C", repo.work, "HEAD~", "HEAD", "--format", "json"]);
  const result = JSON.parse(stdout);
  expect(result.verdict, stdout).not.toBe("undecided");
  return result.findings;
}

const summary = ({ rule, level, file, from, to }) => `${rule} ${level} ${file} ${from}>${to}`;
const FALLS = "downgrade refuse prod/kustomization.yaml 1.6.0>0.9.0";

describe.concurrent("what an overlay deploys", () => {
  test.each([
    ["its entry is dropped", START, prod({}), FALLS],
    ["its entry is misspelt", START, prod(entry("1.7.0", "ghcr.io/acme/wbe")), FALLS],
    ["its entry names another registry", START, prod(entry("1.6.0", "quay.io/acme/web")), FALLS],
    ["its entry loses its tag", START, prod({ images: [{ name: WEB, newName: "r.io/acme/web" }] }), FALLS],
    ["the base moves to another registry", START, base("0.9.0", "quay.io/acme/web"), FALLS],
    [
      "the base gives the image a new name",
      START,
      kustomization("base", { resources: ["web.yaml"], images: [{ name: WEB, newName: "mirror.io/acme/web" }] }),
      FALLS,
    ],
    [
      "a patch moves the image away from its entry",
      START,
      prod({ ...entry("1.6.0"), patches: [{ patch: deployment("web", { web: "quay.io/acme/web:0.9.0" }) }] }),
      FALLS,
    ],
    [
      "its file changes its name as the entry goes",
      START,
      { "prod/kustomization.yaml": null, "prod/kustomization.yml": "resources: [../base]\n" },
      FALLS,
    ],
    [
      "its entry is dropped, beside a replacement that only reads an image",
      { ...START, ...prod({ ...READS_IMAGE, ...entry("1.6.0") }) },
      prod(READS_IMAGE),
      FALLS,
    ],
    ["it drops its component", WITH_COMPONENT, prod({}), FALLS],
    ["its component drops the entry", WITH_COMPONENT, component("pins", {}), FALLS.replace("prod/", "pins/")],
    [
      "the base under its component moves",
      WITH_COMPONENT,
      base("0.9.0", "quay.io/acme/web"),
      FALLS.replace("prod/", "pins/"),
    ],
    [
      "it falls to the overlay in between",
      { ...START, ...kustomization("eu", { bases: ["../prod/"], ...entry("1.7.0") }) },
      kustomization("eu", { bases: ["../prod/"] }),
      "downgrade refuse eu/kustomization.yaml 1.7.0>1.6.0",
    ],
    [
      "it falls to a patch",
      { ...START, ...prod({ ...patch("1.2.0"), ...entry("1.6.0") }) },
      prod(patch("1.2.0")),
      "downgrade refuse prod/kustomization.yaml 1.6.0>1.2.0",
    ],
    ["it falls to no tag", { ...START, ...base("") }, prod({}), "unpin refuse prod/kustomization.yaml 1.6.0>"],
    [
      "it gains an entry below its base",
      { ...base("0.9.0"), ...prod({}) },
      prod(entry("0.8.0")),
      "downgrade refuse prod/kustomization.yaml 0.9.0>0.8.0",
    ],
    [
      "Argo CD's file is deleted",
      { ...START, ...argo("1.7.0") },
      argo(undefined),
      "downgrade refuse prod/.argocd-source-prod.yaml 1.7.0>1.6.0",
    ],
    [
      "Argo CD's file comes in below it",
      START,
      argo("1.5.0", ""),
      "downgrade refuse prod/.argocd-source.yaml 1.6.0>1.5.0",
    ],
  ])("is refused when %s", async (_, start, change, expected) => {
    expect((await findings(start, change)).map(summary)).toEqual([expected]);
  });

  test.each([
    ["the base catches up as the entry goes", START, { ...base("1.6.0"), ...prod({}) }],
    ["a patch takes over from the entry", START, prod(patch("1.6.0"))],
    ["the entry goes under the old key", START, prod({ imageTags: entry("1.6.0").images })],
    [
      "the entry moves to the Flux Kustomization",
      START,
      {
        ...prod({}),
        "sync.yaml": JSON.stringify({ kind: "Kustomization", spec: { path: "./prod", ...entry("1.6.0") } }),
      },
    ],
    ["the whole overlay goes", START, { "prod/kustomization.yaml": null }],
    ["the workload goes with its entry", START, kustomization("prod", { resources: [] })],
    ["a new overlay starts below the base", START, kustomization("old", { resources: ["../base"], ...entry("0.1.0") })],
    [
      "an entry puts another image in place",
      { ...base("7.0.0"), ...prod({}) },
      prod({ images: [{ name: WEB, newName: "r.io/other", newTag: "1.0.0" }] }),
    ],
    ["Argo CD's file stands in for the entry", { ...START, ...argo("1.7.0") }, prod({})],
    [
      "the entry moves up into every overlay on it",
      { ...START, ...kustomization("eu", { resources: ["../prod"] }) },
      { ...prod({}), ...kustomization("eu", { resources: ["../prod"], ...entry("1.6.0") }) },
    ],
    [
      "the base is remote",
      kustomization("prod", { resources: ["https://g.io/acme/base?ref=v1"], ...entry("1.6.0") }),
      kustomization("prod", { resources: ["https://g.io/acme/base?ref=v1"] }),
    ],
  ])("passes when %s", async (_, start, change) => {
    expect(await findings(start, change)).toEqual([]);
  });

  const layers = Array.from({ length: 40 }, (_, n) =>
    kustomization(`l${n}`, { resources: n ? [`../l${n - 1}`, `../l${n - 1}/`] : ["../base"] }),
  );
  test.each([
    ["a cycle", kustomization("base", { resources: ["web.yaml", "../prod"] }), {}, /cycle: prod -> base -> prod/],
    ["bases that multiply", Object.assign({}, ...layers), { resources: ["../l39"] }, /more than the limit/],
    ["replacements", {}, { replacements: [{ targets: [{ fieldPaths: ["spec.image"] }] }] }, /replacements/],
  ])("says that it could not tell, for %s", async (_, files, fields, cause) => {
    const found = await findings({ ...START, ...files, ...prod({ ...fields, ...entry("1.6.0") }) }, prod(fields));
    expect(found).toMatchObject([{ rule: "unreadable", level: "warn", message: expect.stringMatching(cause) }]);
  });
});

test("a fall names its source, can be declared, and is then held, also with an empty mirror", async () => {
  const own = await Service.start();
  const repo = await Repo.guarded(own, START);
  await own.kill("SIGTERM");
  rmSync(join(own.data, "mirrors"), { recursive: true });
  await own.boot();
  expect(await repo.refuses("downgrade", OPERATOR, prod({}))).toContain("comes from base/web.yaml");
  await repo.accepts(OPERATOR, prod({}), DECLARED);
  await repo.refuses("hold", EAST, prod(entry("1.6.0")));
  await repo.accepts(EAST, prod(entry("1.7.0")));
  const { stdout } = await highwater(["pins", "-C", repo.work, "--format", "json"]);
  expect(JSON.parse(stdout).map(({ tag }) => tag)).toEqual(["0.9.0", "1.7.0"]);
});

test("a revert of the commit that added an entry declares the fall", async () => {
  const repo = await Repo.guarded(service, [{ ...START, ...prod({}) }, START]);
  await repo.git(["revert", "--no-edit", "HEAD"]);
  expect(await repo.pushPasses(OPERATOR)).toContain("allowed");
});

test("a history in which Argo CD's file was deleted can be read again", async () => {
  const repo = await Repo.guarded(service, [{ ...START, ...argo("1.6.0"), "a.txt": "1.0.0\n" }, argo(undefined)]);
  await repo.accepts(OPERATOR, { ".highwater.yaml": "pins: [{paths: [a.txt], pattern: '(?P<tag>.+)'}]\n" });
  expect(await highwater(["sync", repo.bare])).toMatchObject({ status: 0, text: expect.stringContaining("3 pins") });
});

test("a tag that was inherited before the entry came is shown with no date of its own", async () => {
  const repo = await landing(service, { ...START, ...prod({}) }, "window: off\n");
  await repo.accepts(EAST, START);
  const { id } = await eventually("it is listed", async () => (await api(repo, "pins?place=prod/")).items[0]);
  const [first, second] = (await api(repo, `pins/${id}`)).timeline.versions;
  expect([first.tag, first.time]).toEqual(["0.9.0", second.time]);
  const { stdout } = await highwater(["explain", "prod", "-C", repo.work]);
  expect(stdout).toMatch(/in or before.*0\.9\.0.*inherited from base\/web\.yaml/);
});
