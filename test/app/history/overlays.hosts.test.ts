import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { Blobs } from "../../../service/app/history/blobs.ts";
import { Snapshot } from "../../../service/app/history/snapshot.ts";
import { StepReader } from "../../../service/app/history/step-reader.ts";
import { Repository } from "../../../service/infra/git/repository.ts";
import { afterFile, run } from "../../support/process.ts";
import { OPERATOR, Repo } from "../../support/repo.ts";
import { tool } from "../../support/tools.ts";
import { component, deployment, kustomization } from "./overlay-support.ts";

const of = fc.constantFrom;
const maybe = (arbitrary, freq = 2) => fc.option(arbitrary, { nil: undefined, freq });
const name = of("r.io/acme/web", "r.io/acme/web", "r.io:5000/web", "web", "r.io/acme/api");
const tag = fc.integer({ min: 1, max: 30 }).map((minor) => `1.${minor}.0`);
const digest = of("a", "b").map((digit) => `sha256:${digit.repeat(64)}`);
const image = fc
  .tuple(name, maybe(tag, 8), of(0, 0, 0, 1), digest)
  .map(([name, tag, hasDigest, digest]) => `${name}${tag ? `:${tag}` : ""}${hasDigest ? `@${digest}` : ""}`);
const entry = fc.oneof(
  { weight: 5, arbitrary: fc.record({ name, newTag: tag }) },
  fc.record({ name, newName: name, newTag: maybe(tag) }),
  fc.record({ name, digest, newTag: maybe(tag) }),
  fc.record({ name: of(".*web", "r.io/acme/.*"), newTag: tag }),
);
const patch = fc.tuple(of("a", "b"), image, of("merge", "target", "json")).map(([name, image, style]) => {
  const operation = { op: "replace", path: "/spec/template/spec/containers/0/image", value: image };
  const text = style === "json" ? JSON.stringify([operation]) : deployment(name, { main: image });
  return style === "merge" ? { patch: text } : { patch: text, target: { kind: "Deployment", name } };
});
const layer = fc.record({
  images: fc.array(entry, { maxLength: 2 }),
  patches: fc.oneof({ weight: 3, arbitrary: fc.constant([]) }, fc.array(patch, { maxLength: 1 })),
});
const tree = fc.record({
  images: fc.array(image, { minLength: 3, maxLength: 3 }),
  layers: fc.array(fc.tuple(layer, maybe(layer)), { minLength: 1, maxLength: 3 }),
});

/** Each layer is an overlay on the one before, perhaps with a component. `top` is the last one's folder. */
function filesOf(root, { images: [main, side, other], layers }) {
  const files = {
    [`${root}/base/a.yaml`]: deployment("a", { main, side }),
    [`${root}/base/b.yaml`]: deployment("b", { main: other }),
    ...kustomization(`${root}/base`, { resources: ["a.yaml", "b.yaml"] }),
  };
  for (const [index, [own, part]] of layers.entries()) {
    const fields = {
      resources: [index ? `../l${index - 1}` : "../base"],
      ...own,
      components: part && [`../c${index}`],
    };
    Object.assign(files, kustomization(`${root}/l${index}`, fields), part && component(`${root}/c${index}`, part));
  }
  return { files, top: `${root}/l${layers.length - 1}` };
}

/** The image of each container, by "deployment/container". */
async function realBuild(repo, folder) {
  const { status, stdout, text } = await run(tool("kustomize"), ["build", join(repo.work, folder)]);
  expect(status, text).toBe(0);
  return Object.fromEntries(
    parseAllDocuments(stdout)
      .map((document) => document.toJS())
      .flatMap(({ metadata, spec }) =>
        spec.template.spec.containers.map((it) => [`${metadata.name}/${it.name}`, it.image]),
      ),
  );
}

async function start() {
  const repo = await Repo.create();
  const repository = new Repository(join(repo.work, ".git"));
  afterFile(() => repository.close());
  return { repo, repository };
}

test("an overlay's images are those that kustomize builds", async () => {
  const { repo, repository } = await start();
  const trees = fc.sample(tree, { seed: 12, numRuns: 120 }).map((it, index) => filesOf(`t${index}`, it));
  const commit = await repo.commit(OPERATOR, Object.assign({}, ...trees.map(({ files }) => files)));
  const snapshot = new Snapshot(new Blobs(repository, { whole: true }, Infinity), commit);
  let [certain, all] = [0, 0];
  for (const { files, top } of trees) {
    const real = await realBuild(repo, top);
    const ours = await snapshot.build(top);
    expect(ours).toHaveLength(3);
    for (const { resource, name, image, doubt } of ours) {
      all++;
      if (doubt) continue;
      certain++;
      expect(image, JSON.stringify(files, null, 1)).toBe(real[`${resource.name}/${name}`]);
    }
  }
  expect(certain / all).toBeGreaterThan(0.9);
});

test("a pin whose entry is dropped takes the lowest tag that kustomize then gives it", async () => {
  const { repo, repository } = await start();
  const drawn = fc.sample(tree, { seed: 13, numRuns: 100 });
  const withTop = (images) =>
    drawn.map((it, index) => filesOf(`t${index}`, { ...it, layers: [...it.layers, [{ images }, undefined]] }));
  const [before, after] = [withTop([{ name: "r.io/acme/web", newTag: "9.0.0" }]), withTop([])];
  const built = [];
  const commits = [];
  for (const trees of [before, after]) {
    commits.push(await repo.commit(OPERATOR, Object.assign({}, ...trees.map(({ files }) => files))));
    built.push([]);
    for (const { top } of trees) built.at(-1).push(await realBuild(repo, top));
  }
  const [previous, commit] = commits;
  const [step] = await new StepReader().read(repository, [{ commit, previous }], { whole: true, customPins: [] });
  let falls = 0;
  for (const [index, { top, files }] of after.entries()) {
    const file = `${top}/kustomization.yaml`;
    if (step.unreadable?.some((it) => it.file === file)) continue;
    const tags = Object.keys(built[0][index])
      .filter((container) => built[0][index][container].endsWith(":9.0.0"))
      .map((container) => /web(?::([\d.]+))?/.exec(built[1][index][container])[1] ?? "");
    const { after: pin } = step.changes.find((change) => change.before.file === file);
    const context = JSON.stringify(files, null, 1);
    if (tags.length === 0) expect(pin, context).toBeUndefined();
    else if (tags.includes("")) expect(tags, context).toContain(pin.tag);
    else expect(pin.tag, context).toBe(`1.${Math.min(...tags.map((it) => Number(it.split(".")[1])))}.0`);
    falls += Number(tags.length > 0);
  }
  expect(falls).toBeGreaterThan(50);
});
