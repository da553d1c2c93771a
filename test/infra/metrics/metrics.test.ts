import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lastPushes, MAX_WRITER_SERIES } from "../../../service/infra/metrics/gauges.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { saveWriter } from "../../../service/infra/store/writer-store.ts";
import { metric, scrape, settled } from "../../app/alerts/support.ts";
import { ROOT, scratch } from "../../support/process.ts";
import { cart, EAST, Repo, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

test("pushes are counted, and every metric that the rules, dashboard and manual name exists", async () => {
  const service = await Service.start();
  const repo = await Repo.guarded(service, { ...cart("1.1.0"), ...search("2.0.0") });
  await repo.accepts(EAST, cart("1.2.0"));
  await repo.refuses("downgrade", WEST, { ...cart("1.1.0"), ...search("2.1.0") });
  await settled(service, 1);
  for (const series of [
    'decisions_total{verdict="accept",rule="none"}',
    'decisions_total{verdict="refuse",rule="downgrade"}',
    'changes_total{outcome="refused"}',
    'changes_total{outcome="held_up"}',
  ]) {
    expect(await metric(service, series), series).toBe(1);
  }
  const names = (await scrape(service)).match(/^\w+/gm);
  expect(names.filter((name) => !name.startsWith("highwater_"))).toEqual([]);
  const files = [
    "deploy/monitoring/prometheus-rules.yaml",
    "deploy/monitoring/grafana-dashboard.json",
    "docs/reference/alerts.md",
  ];
  for (const file of files) {
    const used = readFileSync(join(ROOT, file), "utf8").match(/highwater_\w*[a-z]\b/g);
    expect(
      used.filter((name) => !names.includes(name) && !names.includes(`${name}_bucket`)),
      file,
    ).toEqual([]);
  }
});

test("--private-metrics lets in only a viewer of all repositories", async () => {
  const service = await Service.start({ args: ["--private-metrics"] });
  const statusWith = async (...args) => {
    const headers = { authorization: `Bearer ${await service.token(...args)}` };
    return (await fetch(`${service.url}/metrics`, { headers })).status;
  };
  expect((await fetch(`${service.url}/metrics`)).status).toBe(401);
  expect(await statusWith("--role", "viewer")).toBe(200);
  expect(await statusWith("--role", "viewer", "--repository", "fleet")).toBe(403);
  expect(await statusWith("--host", "forge")).toBe(403);
});

test("writers' series are capped in number and length, and keep the latest", async () => {
  const database = await openDatabase({ data: scratch() });
  for (let index = 0; index <= MAX_WRITER_SERIES; index++) {
    const writer = { name: `bot ${index} ${"x".repeat(500)}`, email: "" };
    await saveWriter(database, "fleet", writer, { automation: true, lastPush: index * 1000 });
  }
  const samples = await lastPushes(database);
  await database.destroy();
  expect(samples).toHaveLength(MAX_WRITER_SERIES);
  expect(samples[0]).toEqual([{ repository: "fleet", writer: expect.stringMatching(/^.{200}$/) }, 1]);
});
