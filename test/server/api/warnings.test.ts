import { beforeAll, expect, test } from "vitest";
import { highwater } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { ask } from "../web/support.ts";
import { Api } from "./support.ts";

const service = await Service.start();
const api = await Api.of(service);
const cli = async (...args) => (await highwater([...args, "--data", service.data])).stdout;
const page = async (path, token = api.token) =>
  (await ask(service.url + path, { token })).text.replace(/<[^>]*>/g, " ").replace(/\s+/g, " ");

beforeAll(async () => {
  const files = { ...cart("1.2.0"), ...search("2.0.0") };
  const trial = await Repo.guarded(service, files, { policy: "mode: warn\n", install: ["--name", "trial"] });
  await trial.accepts(WEST, cart("1.1.0"));
  await trial.accepts(WEST, cart("1.3.0"));
  await trial.accepts(EAST, search("2.1.0"));
  await trial.accepts(WEST, search("1.9.0"));
  await trial.accepts(OPERATOR, search("2.2.0"));
  await trial.accepts(EAST, cart("1.4.0"));

  // Ending a hold is a warning in any mode.
  const strict = await Repo.guarded(service, files, { install: ["--name", "strict"] });
  await strict.accepts(OPERATOR, cart("1.1.0"), DECLARED);
  await strict.accepts(OPERATOR, cart("1.2.0"));
});

test("the verdict warn lists the accepted pushes that were warned", async () => {
  const warned = await api.list("/decisions", { verdict: "warn" });
  expect(warned.map(({ writer }) => writer.name)).toEqual(["operator", "flux-east", "flux-west", "flux-west"]);
  expect(await api.list("/decisions", { verdict: "accept" })).toHaveLength(8);
  for (const source of [[], ["--url", service.url]]) {
    expect(JSON.parse(await cli("log", "--verdict", "warn", "--format", "json", ...source))).toEqual(warned);
  }
  expect((await cli("log", "--verdict", "warn")).match(/ {2}warned {2}/g)).toHaveLength(4);
  expect((await page("/decisions?verdict=warn")).match(/Warned|Accepted/g)).toEqual(Array(4).fill("Warned"));
});

test("status counts the pushes that would have been refused, by rule and by writer", async () => {
  expect((await api.get("/status")).warnings).toMatchObject({
    pushes: 3,
    isRecent: true,
    byRule: [
      { rule: "downgrade", pushes: 2 },
      { rule: "window", pushes: 2 },
    ],
    byWriter: [
      { repository: "trial", writer: "flux-west", pushes: 2, rules: ["downgrade", "window"] },
      { repository: "trial", writer: "flux-east", pushes: 1, rules: ["window"] },
    ],
    latest: [{ changes: [{ to: "1.4.0" }] }, { changes: [{ to: "1.9.0" }] }, { changes: [{ to: "1.1.0" }] }],
  });
  for (const text of [await cli("status", "--repository", "trial"), await page("/")]) {
    expect(text).toMatch(/3 pushes would have been refused.*downgrade.*flux-west.*1\.3\.0 (->|→) 1\.4\.0/s);
    expect(text).not.toContain("Nothing needs attention");
  }
});

test("a warning that no mode turns into a refusal is not counted, nor is another repository's", async () => {
  const own = await Api.of(service, "--repository", "strict");
  for (const status of [await own.get("/status"), await api.get("/status", { repository: "strict" })]) {
    expect(status.warnings).toMatchObject({ pushes: 0, isRecent: false, byWriter: [], latest: [] });
  }
  expect(await page("/", own.token)).not.toContain("would have been refused");
});
