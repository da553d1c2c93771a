import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, run } from "../support/process.ts";
import { audit, WAITS } from "./model.mjs";

async function soak(...args) {
  const { status, stdout, stderr } = await run(process.execPath, [join(ROOT, "test/soak/run.mjs"), ...args]);
  expect(stdout, stderr).not.toBe("");
  return { status, ...JSON.parse(stdout) };
}

test.each([
  ["sqlite", "1", 8],
  ["postgres", "2", 9],
])(
  "on %s with %s replicas, the rules hold through every fault",
  { timeout: 400_000 },
  async (kind, replicas, faults) => {
    const report = await soak("--pushes", "200", "--seed", "1", "--database", kind, "--replicas", replicas);
    expect(report.problems).toEqual([]);
    expect(report.status).toBe(0);
    expect(Object.values(report.faults).filter(({ strikes }) => strikes > 0)).toHaveLength(faults);
    expect(report.outcomes.refused).toBeGreaterThan(0);
  },
);

test("with no hook, the model finds what landed against the rules", async () => {
  const { status, problems } = await soak("--pushes", "120", "--seed", "1", "--no-hook");
  expect(status).toBe(1);
  for (const rule of ["downgrade", "window"]) expect(problems.join("\n")).toContain(`landed against [${rule}]`);
});

// Each push takes 100 ms. The last one is by a bot, and starts `gap` after the one before it started.
test.each([
  ["window", ["operator 1.0.0", "flux-east 1.1.0"], "1.2.0"],
  ["flap", ["operator abc123f", "operator def456a"], "abc123f"],
  ["hold", ["operator 1.1.0", "operator 1.0.0 declared"], "1.1.0"],
  ["hold", ["operator abc123f", "operator def456a", "operator abc123f declared"], "def456a"],
])("the model blames the gate over %s only where the clock leaves no doubt", (rule, story, tag) => {
  const push = (line, index, start, rest) => {
    const [name, cart, declared] = line.split(" ");
    const steps = [{ declared: Boolean(declared), changes: { cart } }];
    const writer = { name, isBot: name.startsWith("flux") };
    return { writer, steps, base: index - 1, tip: index, start, end: start + 100, rules: [], ...rest };
  };
  const landed = story.map((line, index) => push(line, index, 0, { outcome: "landed" }));
  const blame = (gap, rest) =>
    audit(landed, [push(`flux-west ${tag}`, story.length, gap, rest)]).problems.map((it) => it.split(":")[0]);
  const gaps = [-101, -100, 99, 100].map((offset) => WAITS[rule] + offset);
  expect(gaps.map((gap) => blame(gap, { outcome: "overtaken" }))).toEqual([["forbidden"], [], [], []]);
  expect(gaps.map((gap) => blame(gap, { outcome: "refused", rules: [rule] }))).toEqual([[], [], [], ["unjustified"]]);
});
