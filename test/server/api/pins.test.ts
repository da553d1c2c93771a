import { beforeAll, expect, test } from "vitest";
import { eventually, highwater } from "../../support/process.ts";
import { cart, EAST, manifest, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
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
