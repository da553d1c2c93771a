import { beforeAll, describe, expect, test } from "vitest";
import { GitHub } from "../../support/github.ts";
import { HostedRepo } from "../../support/github-repo.ts";
import { EAST, OPERATOR, SHIP_PINS, ship } from "../../support/repo.ts";

const chart = (version) => ({ "edge.yaml": `releases:\n- name: edge\n  chart: acme/edge\n  version: ${version}\n` });

let github: GitHub;
beforeAll(async () => {
  github = await GitHub.start();
  await github.serve();
});

describe.concurrent("a pull request that lowers a chart", () => {
  test.each([
    ["warn", "success", "warning"],
    ["enforce", "failure", "failure"],
  ])("under %s ends in %s, and names the kind", async (mode, conclusion, level) => {
    const repo = await HostedRepo.on(github, chart("2.0.0"), { policy: `kinds: {chart: ${mode}}\n` });
    const run = await (await repo.propose(EAST, chart("1.0.0"))).check();
    expect(run.conclusion).toBe(conclusion);
    expect(run.output.summary).toContain("| edge.yaml:4 | acme/edge (chart) | 2.0.0 | 1.0.0 |");
    expect(run.annotations).toMatchObject([
      { path: "edge.yaml", start_line: 4, annotation_level: level, title: expect.stringContaining("(chart)") },
    ]);
  });
});

test("an open pull request is judged by a place's whole history once the policy names that place", async () => {
  const repo = await HostedRepo.on(github, [ship("3.0.0"), ship("nightly")]);
  const pull = await repo.propose(EAST, ship("2.0.0"));
  expect(await pull.check()).toMatchObject({ conclusion: "success", annotations: [] });
  await repo.push(OPERATOR, { ".highwater.yaml": SHIP_PINS });
  await pull.turns("failure");
  expect((await pull.check()).annotations).toMatchObject([
    {
      path: "deploy/list.txt",
      title: expect.stringContaining("[downgrade]"),
      message: expect.stringContaining("3.0.0"),
    },
  ]);
});
