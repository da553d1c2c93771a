import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, run } from "../support/process.ts";

async function soak(...args) {
  const { status, stdout, stderr } = await run(process.execPath, [join(ROOT, "test/soak/run.mjs"), ...args]);
  expect(stdout, stderr).not.toBe("");
  return { status, ...JSON.parse(stdout) };
}

test.each([
  ["sqlite", "1", 11],
  ["postgres", "2", 12],
])(
  "on %s with %s replicas, the rules hold through every fault",
  { timeout: 550_000 },
  async (kind, replicas, faults) => {
    const report = await soak("--pushes", "200", "--seed", "1", "--database", kind, "--replicas", replicas);
    expect(report.problems).toEqual([]);
    expect(report.status).toBe(0);
    expect(Object.values(report.faults).filter(({ strikes }) => strikes > 0)).toHaveLength(faults);
    expect(report.outcomes.refused).toBeGreaterThan(0);
    expect(Math.min(report.landing.byIntake, report.landing.bySalvage)).toBeGreaterThan(0);
  },
);

test("with no hook, the model finds what got through against the rules", async () => {
  const { status, problems } = await soak("--pushes", "120", "--seed", "1", "--no-hook");
  expect(status).toBe(1);
  for (const rule of ["downgrade", "window", "unpin"]) {
    expect(problems.join("\n")).toContain(`landed against [${rule}]`);
  }
  expect(problems.filter((problem) => /^(lost|unexplained)/.test(problem))).toEqual([]);
});
