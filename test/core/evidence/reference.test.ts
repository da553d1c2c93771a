import { describe, expect, test } from "vitest";
import { registryNameOf, registryTagOf } from "../../../service/core/evidence/reference.ts";
import { comparedWithLedger } from "../../../service/core/ledger/restore.ts";
import { readPins } from "../../../service/core/pins/files/read.ts";
import { readPinsWithoutParsing } from "../../../service/core/pins/files/shortcut.ts";
import { BOT, PERSON, Story } from "../../support/story.ts";

function namesIn({ ledger }) {
  const pins = ledger.latestEvents().flatMap(({ deleted, pin }) => (deleted || !pin.tag ? [] : pin));
  return pins.map((pin) => registryNameOf(pin, ledger));
}
const names = (files) => namesIn(new Story().lands(PERSON, files));
const object = (kind, metadata, spec) => `---\nkind: ${kind}\nmetadata: {${metadata}}\nspec: {${spec}}\n`;

test.each([
  ["image: r.io/acme/web:1.0.0", "r.io/acme/web"],
  ["image: nginx:1.0.0", "nginx"],
  ["image: ${REGISTRY}/web:1.0.0", undefined],
  ["image: {tag: 1.0.0}", undefined],
  ["images: [{name: web, newName: r.io/acme/site, newTag: 1.0.0}]", "r.io/acme/site"],
  ["kustomize: {images: ['web=r.io/acme/site:1.0.0']}", "r.io/acme/site"],
  ["kind: OCIRepository\nspec: {url: 'oci://r.io/charts/web', ref: {tag: 1.0.0}}", "r.io/charts/web"],
  ["image: {registry: r.io, repository: acme/web, tag: 1.0.0}", "r.io/acme/web"],
  ["image: {registry: r.io, repository: r.io/acme/web, tag: 1.0.0}", "r.io/acme/web"],
  ["image: {registry: m.io, repository: r.io/acme/web, tag: 1.0.0}", undefined],
  ["global: {imageRegistry: ''}\nimage: {registry: r.io, repository: acme/web, tag: 1.0.0}", "r.io/acme/web"],
  ["global: {imageRegistry: m.io}\nimage: {registry: r.io, repository: acme/web, tag: 1.0.0}", undefined],
  ["global: {image: {registry: m.io}}\nweb: {image: {repository: acme/web, tag: 1.0.0}}", undefined],
  ["spec: {values: {global: {hub: m.io}, web: {image: 'web:1.0.0'}}}", undefined],
  ["image: {defaultRegistry: r.io, repository: acme/web, tag: 1.0.0}", undefined],
  ["registry: r.io\nimage: acme/web\nimageTag: 1.0.0", undefined],
  ["imageRepository: r.io/acme\nimageName: web\nimageTag: 1.0.0", undefined],
  ["app: {name: web, tag: 1.0.0}", undefined],
  ["registry: m.io\nimage: r.io/acme/web:1.0.0", "r.io/acme/web"],
  ["a: {registry: m.io}\nb: {useRegistry: true, image: {repository: acme/web, tag: 1.0.0}}", "acme/web"],
  ["registry: r.io\nimage:\n  repository: web\n  tag: 1.0.0 # highwater: r.io/web", "r.io/web"],
  ["helm: {parameters: [{name: global.registry, value: m.io}, {name: image, value: 'web:1.0.0'}]}", undefined],
])("the image in %j is %s", (text, name) => {
  expect(names({ "a.yaml": text })).toEqual([name]);
});

const HELMFILE = "repositories: [{name: own, url: r.io/charts, oci: true}, {name: web, url: 'https://r.io'}]\n";
const argo = (source) => `source: {${source}, targetRevision: 1.0.0}`;

test.each([
  ["Chart.yaml", "dependencies: [{name: web, version: 1.0.0, repository: 'oci://r.io/charts/'}]", "r.io/charts/web"],
  ["Chart.yaml", "dependencies: [{name: web, version: 1.0.0, repository: 'https://r.io/charts'}]", undefined],
  ["Chart.yaml", "name: web\nversion: 1.0.0", undefined],
  ["kustomization.yaml", "helmCharts: [{name: web, version: 1.0.0, repo: 'oci://r.io:5000'}]", "r.io:5000/web"],
  ["helmfile.yaml", "releases: [{name: a, chart: 'oci://r.io/charts/web', version: 1.0.0}]", "r.io/charts/web"],
  ["helmfile.yaml", `${HELMFILE}releases: [{name: a, chart: own/web, version: 1.0.0}]`, "r.io/charts/web"],
  ["helmfile.yaml", `${HELMFILE}releases: [{name: a, chart: web/web, version: 1.0.0}]`, undefined],
  ["a.yaml", argo("repoURL: r.io/charts, chart: web"), "r.io/charts/web"],
  ["a.yaml", argo("repoURL: 'oci://r.io/charts', chart: web"), "r.io/charts/web"],
  ["a.yaml", argo("repoURL: 'oci://r.io/charts/web', chart: web"), "r.io/charts/web"],
  ["a.yaml", argo("repoURL: 'oci://r.io/charts/web', path: ."), "r.io/charts/web"],
  ["a.yaml", argo("repoURL: 'https://r.io/charts', chart: web"), undefined],
  ["a.yaml", argo("repoURL: 'https://r.io/ops.git', path: ."), undefined],
  ["a.tf", 'resource "helm_release" "a" {\nrepository = "oci://r.io"\nchart = "web"\nversion = "1.0.0"\n}', "r.io/web"],
])("the chart in %s, %j, is %s", (path, text, name) => {
  expect(names({ [path]: text })).toEqual([name]);
});

test.each([
  ["chart", "1.0.0+a", "1.0.0_a"],
  ["chart", "1.x", undefined],
  ["other", "1.x", undefined],
  ["other", "stable", "stable"],
])("a registry has the %s %s as %s", (kind, tag, spelled) => {
  expect(registryTagOf({ kind, tag })).toBe(spelled);
});

describe("a HelmRelease", () => {
  const release = (reference = "kind: HelmRepository, name: own") =>
    object(
      "HelmRelease",
      "name: a, namespace: apps",
      `chart: {spec: {chart: web, version: 1.0.0, sourceRef: {${reference}}}}`,
    );
  const source = (url, metadata = "name: own") => object("HelmRepository", metadata, `type: oci, url: '${url}'`);
  const [OWN, OTHER] = [source("oci://r.io/charts"), source("oci://m.io", "name: own, namespace: flux")];

  test.each([
    ["in another file", release(), OWN, "r.io/charts/web"],
    ["in its own namespace", release(), OWN + OTHER, "r.io/charts/web"],
    ["in the namespace that it names", release("kind: HelmRepository, name: own, namespace: flux"), OTHER, "m.io/web"],
    ["that is not there", release(), OTHER, undefined],
    ["that is no registry", release(), source("https://r.io"), undefined],
    ["that two clusters disagree on", release(), OWN + source("https://r.io"), undefined],
    ["of another kind", release("kind: GitRepository, name: own"), OWN, undefined],
  ])("with a source %s", (_, text, sources, name) => {
    expect(names({ "a.yaml": text, "sources.yaml": sources })).toEqual([name]);
  });

  test("follows its HelmRepository as that changes and goes", () => {
    const story = new Story().lands(PERSON, { "a.yaml": release(), "s.yaml": OWN });
    expect(namesIn(story.lands(PERSON, { "s.yaml": null, "t.yaml": source("oci://m.io") }))).toEqual(["m.io/web"]);
    expect(namesIn(story.lands(PERSON, { "t.yaml": "a: 1" }))).toEqual([undefined]);
  });

  test("loses a HelmRepository that only the commits lost in a restore had", () => {
    const story = new Story().lands(PERSON, { "a.yaml": release(), "s.yaml": OWN });
    story.ledger.append(comparedWithLedger(new Story().step(PERSON, { "a.yaml": release() }), story.ledger));
    expect(namesIn(story)).toEqual([undefined]);
  });
});

describe("a marked pin", () => {
  const MARKER = ' # {"$imagepolicy": "apps:web:tag"}';
  const policy = (reference, range = "*") =>
    object("ImagePolicy", "name: web", `imageRepositoryRef: {${reference}}, policy: {semver: {range: '${range}'}}`);
  const scan = (image, metadata = "name: scan") => object("ImageRepository", metadata, `image: ${image}`);
  const FLUX = policy("name: scan") + scan("r.io/acme/web");

  test.each([
    ["tag: 1.0.0", FLUX, "r.io/acme/web"],
    ["repository: acme/web\ntag: 1.0.0", FLUX, "r.io/acme/web"],
    ["repository: m.io/acme/web\ntag: 1.0.0", FLUX, "m.io/acme/web"],
    ["repository: acme/web\ntag: 1.0.0", policy("name: scan"), "acme/web"],
    ["tag: 1.0.0", FLUX + scan("m.io/web"), undefined],
    ["tag: 1.0.0", FLUX + policy("name: elsewhere"), undefined],
    ["tag: 1.0.0", FLUX + scan("m.io/web", "name: scan, namespace: other"), "r.io/acme/web"],
    ["tag: 1.0.0", policy("name: scan, namespace: b") + scan("m.io/web", "name: scan, namespace: b"), "m.io/web"],
  ])("%j with %j is %s", (text, flux, name) => {
    expect(names({ "a.yaml": text + MARKER, "flux.yaml": flux })).toEqual([name]);
  });

  test("whoever changes only the ImageRepository has not narrowed the ImagePolicy", () => {
    const story = new Story().lands(PERSON, { "flux.yaml": FLUX });
    story.lands(BOT, { "flux.yaml": policy("name: web") + scan("m.io/web", "name: web") });
    expect(story.ledger.selectorFor("apps:web").editor.writer).toEqual(PERSON);
  });
});

test("a marked registry key is parsed again when it changes, since other pins' names depend on it", () => {
  const text = "imageRegistry: acme # highwater: a\nimage: {repository: acme/web, tag: 1.0.0}";
  const before = { text, filePins: readPins("a.yaml", text) };
  expect(readPinsWithoutParsing(before, text.replace("acme", "other"))).toBeUndefined();
});
