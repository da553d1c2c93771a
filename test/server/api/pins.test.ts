import { beforeAll, expect, test } from "vitest";
import { eventually, highwater } from "../../support/process.ts";
import { cart, EAST, manifest, OPERATOR, Repo, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { ask, linksIn } from "../web/support.ts";
import { Api } from "./support.ts";

let [service, api] = [];

beforeAll(async () => {
  service = await Service.start();
  api = await Api.of(service);
});

const pinsWhen = (place, isReady) =>
  eventually(`the pins of ${place} are up to date`, async () => {
    const pins = await api.list("/pins", { place });
    return pins.length > 0 && isReady(pins) && pins;
  });
const move = (from, to, tag) => ({ [from]: null, ...cart(tag, to) });

test("a pin keeps who set its version and when, however it is moved", async () => {
  const repo = await Repo.guarded(service, [cart("1.0.0", "set/a.yaml"), move("set/a.yaml", "set/b.yaml", "1.0.0")]);
  await repo.accepts(EAST, cart("1.1.0", "set/b.yaml"));
  const [{ changed }] = await pinsWhen("set/", ([{ tag }]) => tag === "1.1.0");
  await repo.accepts(OPERATOR, move("set/b.yaml", "set/a.yaml", "1.1.0"));
  expect(await pinsWhen("set/a", () => true)).toMatchObject([{ writer: "flux-east", changed }]);
  const { stdout } = await highwater(["explain", "cart", "-C", repo.work]);
  expect(stdout).toMatch(/Floor: +1\.1\.0, set .* by flux-east/);
  expect(stdout).toMatch(/operator <.*, 1 change\n/);
});

test("lines follow edits that change no pin, in history, in pushes and after a restart", async () => {
  const text = manifest({ cart: "1.0.0", search: "2.0.0" });
  const repo = await Repo.guarded(service, [{ "lines.yaml": text }, { "lines.yaml": `# One\n${text}` }]);
  const lines = async (isReady) => (await pinsWhen("lines.yaml", isReady)).map(({ line }) => line);
  expect(await lines(() => true)).toEqual([8, 10]);
  const spaced = `# One\n${text}`.replace("    - name: search", "\n\n$&");
  await repo.accepts(OPERATOR, { "lines.yaml": spaced });
  expect(await lines((pins) => pins[1].line !== 10)).toEqual([8, 12]);
  await service.kill("SIGTERM");
  await service.boot();
  await repo.accepts(EAST, { "lines.yaml": spaced.replace("# One\n", "").replace("1.0.0", "1.1.0") });
  expect(await lines(([{ tag }]) => tag === "1.1.0")).toEqual([7, 11]);
});

test("a moved pin keeps its refusals, and its old links lead to it until another pin takes the place", async () => {
  const repo = await Repo.guarded(service, cart("1.2.0", "moved/a.yaml"));
  const refusedTags = async (id) => (await api.get(`/pins/${id}`)).timeline.refused.map(({ tag }) => tag);
  await repo.refuses("downgrade", WEST, cart("1.0.0", "moved/a.yaml"));
  await repo.accepts(OPERATOR, move("moved/a.yaml", "moved/b.yaml", "1.2.0"));
  await repo.refuses("downgrade", WEST, cart("1.1.0", "moved/b.yaml"));
  await repo.accepts(OPERATOR, move("moved/b.yaml", "moved/c.yaml", "1.2.0"));
  const [{ id }] = await pinsWhen("moved/c", () => true);
  const refusals = await api.list("/decisions", { place: "moved/", verdict: "refuse" });
  const [second, first] = refusals.map(({ findings }) => findings[0].pinId);

  expect(await refusedTags(id)).toEqual(["1.0.0", "1.1.0"]);
  for (const old of [first, second]) expect(await api.get(`/pins/${old}`)).toMatchObject({ id, file: "moved/c.yaml" });
  expect(await api.list("/pins", { place: first })).toMatchObject([{ id }]);
  expect(await api.list("/decisions", { place: id, verdict: "refuse" })).toEqual(refusals);
  const { text } = await ask(`${service.url}/pins/${first}`, { token: api.token });
  expect(text).toMatch(/This pin has moved[\s\S]*moved\/b.yaml → moved\/c.yaml/);
  expect(linksIn(text)).toEqual(expect.arrayContaining(refusals.map((it) => `/decisions/${it.id}`)));
  const stranger = await service.token("--role", "viewer", "--repository", "other");
  expect((await api.request(`/pins/${first}`, {}, stranger)).status).toBe(404);

  await repo.accepts(OPERATOR, cart("2.0.0", "moved/a.yaml"));
  await repo.refuses("downgrade", WEST, cart("1.9.0", "moved/a.yaml"));
  await pinsWhen("moved/a", () => true);
  expect([await refusedTags(first), await refusedTags(id)]).toEqual([["1.9.0"], ["1.0.0", "1.1.0"]]);
});

test("the timeline shows a pin that was deleted and put back, in git's order", async () => {
  const [at, gone] = [(tag) => cart(tag, "gone.yaml"), { "gone.yaml": null }];
  const repo = await Repo.guarded(service, [at("1.0.0"), gone, at("1.0.0")]);
  await repo.accepts(OPERATOR, gone);
  await repo.accepts(EAST, at("1.1.0"));
  const [{ id }] = await pinsWhen("gone.yaml", ([{ tag }]) => tag === "1.1.0");
  expect((await api.get(`/pins/${id}`)).timeline).toMatchObject({
    versions: [{ tag: "1.0.0" }, { tag: "1.1.0" }],
    placements: [
      { event: "deleted", afterVersions: 1 },
      { event: "put-back", tag: "1.0.0", afterVersions: 1 },
      { event: "deleted", writer: "operator", afterVersions: 1 },
      { event: "put-back", tag: "1.1.0", writer: "flux-east", afterVersions: 2 },
    ],
  });
  expect((await api.get(`/pins/${id}`, { limit: 1 })).timeline.placements).toMatchObject([{ afterVersions: 1 }]);
  const { text } = await ask(`${service.url}/pins/${id}`, { token: api.token });
  const events = /<table[\s\S]*/.exec(text)[0].match(/Added|Upgrade|Deleted|Put back/g);
  expect(events).toEqual(["Put back", "Upgrade", "Deleted", "Put back", "Deleted", "Added"]);
  expect(text.match(/<line class="gone"/g)).toHaveLength(2);
});
