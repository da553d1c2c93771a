import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, run, scratch } from "../support/process.ts";
import { Service } from "../support/service.ts";
import { tool } from "../support/tools.ts";

const cwd = join(ROOT, "deploy/monitoring");

async function promtool(args, input) {
  const { status, text } = await run(tool("promtool"), args, { cwd, input });
  expect(status, text).toBe(0);
}

test("the alert rules are valid, and fire only when they should", async () => {
  await promtool(["check", "rules", "prometheus-rules.yaml"]);
  await promtool(["test", "rules", "prometheus-rules.test.yaml"]);
});

test("the dashboard's queries are valid", async () => {
  const { panels } = JSON.parse(readFileSync(join(cwd, "grafana-dashboard.json"), "utf8"));
  const rules = panels.flatMap(({ targets }) => targets).map(({ expr }, index) => ({ record: `query${index}`, expr }));
  const file = join(scratch(), "queries.yaml");
  writeFileSync(file, JSON.stringify({ groups: [{ name: "dashboard", rules }] }));
  await promtool(["check", "rules", file]);
});

test("/metrics passes Prometheus's lint", async () => {
  const { url } = await Service.start();
  await promtool(["check", "metrics"], await (await fetch(`${url}/metrics`)).text());
});
