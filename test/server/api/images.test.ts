import { beforeAll, expect, test } from "vitest";
import { eventually } from "../../support/process.ts";
import { cart, EAST, manifest, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { ask, linksIn } from "../web/support.ts";
import { Api } from "./support.ts";

let [service, api] = [];

beforeAll(async () => {
  service = await Service.start();
  api = await Api.of(service);
});

const imageWhen = (image, isReady) =>
  eventually(`${image} is up to date`, async () => (await api.list("/images", { image })).find(isReady));

test("an image's places are compared across files, branches and repositories", async () => {
  const files = { ...cart("1.9.0", "prod.yaml"), ...cart("1.9.0", "staging.yaml") };
  const repo = await Repo.guarded(service, files, { policy: "branches: [main, release]\n" });
  await repo.pushPasses(OPERATOR, ["HEAD:refs/heads/release"]);
  await repo.accepts(EAST, cart("1.10.0", "staging.yaml"));
  await Repo.guarded(service, cart("1.2.0", "edge.yaml"));
  const { id, versions } = await imageWhen("cart", (it) => it.placeCount === 5 && it.behindCount === 4);
  expect(versions.map(({ tag, places }) => [tag, places.map((it) => `${it.branch} ${it.file}`)])).toEqual([
    ["1.10.0", ["main staging.yaml"]],
    ["1.9.0", ["main prod.yaml", "release prod.yaml", "release staging.yaml"]],
    ["1.2.0", ["main edge.yaml"]],
  ]);
  expect(await api.get(`/images/${id}`, { branch: "release" })).toMatchObject({ placeCount: 2, behindCount: 0 });

  const page = (path) => ask(service.url + path, { token: api.token });
  expect((await page("/images?places=differ")).text).toContain("4 of 5 places behind");
  expect((await page("/images?places=agree&image=cart")).text).toContain("No image matches");
  expect((await page("/images/none")).status).toBe(404);
  for (const path of ["/pins", `/pins/${versions[0].places[0].id}`]) {
    expect(linksIn((await page(path)).text)).toContain(`/images/${id}`);
  }
});

test("an ImagePolicy that lands later orders the pins that name it", async () => {
  const marked = (tag) => manifest({ base: `${tag} # {"$imagepolicy": "flux:base"}` });
  const repo = await Repo.guarded(service, { "a.yaml": marked("bionic"), "b.yaml": marked("focal") });
  expect(await imageWhen("base", (it) => it.placeCount === 2)).toMatchObject({ behindCount: 0 });
  const head = "apiVersion: image.toolkit.fluxcd.io/v1\nkind: ImagePolicy\nmetadata: {name: base, namespace: flux}\n";
  await repo.accepts(OPERATOR, { "policy.yaml": `${head}spec:\n  policy:\n    alphabetical: {order: asc}\n` });
  const { versions } = await imageWhen("base", (it) => it.behindCount === 1);
  expect(versions[1]).toMatchObject({ tag: "bionic", behind: "focal" });
});
