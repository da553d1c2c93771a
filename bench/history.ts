import { basename } from "node:path";
import { copyOf, generated } from "./histories.ts";
import { git, highwater, median, must, type Options, type Row, type Run, row, startService } from "./support.ts";

const MAX_MB = 400;

interface Cost {
  seconds: number;
  mb: number;
}

/** Runs each way once a round, so that all meet the same load. */
export async function sideBySide<Way extends string>(
  rounds: number,
  ways: Record<Way, () => Promise<Run>>,
): Promise<Record<Way, Cost>> {
  const all = Object.entries<() => Promise<Run>>(ways).map(([way, run]) => ({ way, run, runs: [] as Run[] }));
  for (let round = 0; round < rounds; round++) for (const { run, runs } of all) runs.push(await run());
  const costs = all.map(({ way, runs }) => [
    way,
    { seconds: median(runs.map(({ ms }) => ms)) / 1000, mb: Math.max(...runs.map(({ mb }) => mb)) },
  ]);
  return Object.fromEntries(costs);
}

function log(gitDir: string, paths: string[]): Promise<Run> {
  return must("git", ["--git-dir", gitDir, "log", "-p", "--first-parent", "--", ...paths], { keepOutput: false });
}

function against(measure: string, { seconds, mb }: Cost, git: Cost, bar: number): Row {
  const ratio = seconds / git.seconds;
  const shown = `${seconds.toFixed(1)} s against ${git.seconds.toFixed(1)} s: ${ratio.toFixed(2)}x, ${mb.toFixed(0)} MB`;
  return row(measure, shown, `${bar}x, ${MAX_MB} MB`, ratio <= bar && mb < MAX_MB);
}

function wholeHistory(
  gitDir: string,
  paths: string[],
  rounds: number,
): Promise<Record<"log" | "replay" | "install", Cost>> {
  const copy = copyOf(gitDir);
  return sideBySide(rounds, {
    log: () => log(gitDir, paths),
    replay: () => highwater(["replay", "-C", gitDir], { keepOutput: false, watchMemory: true }),
    install: async () => {
      const service = await startService();
      const run = { ...(await service.install(copy)), mb: service.peakMb() };
      await service.stop();
      return run;
    },
  });
}

/** Checks the latest merge, as CI did for its pull request. */
async function checkRow(gitDir: string, name: string, rounds: number): Promise<Row> {
  const head = (await git(gitDir, "rev-list", "--first-parent", "--merges", "-1", "HEAD")) || "HEAD";
  const files = (await git(gitDir, "diff", "--name-only", "-z", `${head}^`, head)).split("\0").filter(Boolean);
  const costs = await sideBySide(rounds, {
    log: () => log(gitDir, files),
    check: () => highwater(["check", `${head}^`, head, "-C", gitDir], { watchMemory: true, succeeds: [0, 1] }),
  });
  return against(`\`check\` of one commit of ${name}, against \`git log -p\` of its files`, costs.check, costs.log, 3);
}

async function describe(path: string): Promise<{ gitDir: string; name: string }> {
  const gitDir = await git(path, "rev-parse", "--absolute-git-dir");
  const count = Number(await git(gitDir, "rev-list", "--count", "--first-parent", "HEAD")).toLocaleString("en");
  return { gitDir, name: `${basename(path, ".git")} (${count} commits)` };
}

const YAML = ["*.yaml", "*.yml"];

export async function benchHistory({ historyRounds = 3, commits = 100_000 }: Options): Promise<Row[]> {
  const tenth = await wholeHistory(await generated(commits / 10, 5000), YAML, historyRounds);
  const whole = await wholeHistory(await generated(commits, 5000), YAML, historyRounds);
  const name = `${commits.toLocaleString("en")} generated commits`;
  const growth = (["replay", "install"] as const).map((way) => {
    const ratio = whole[way].seconds / tenth[way].seconds;
    return row(`\`${way}\` of those, against a tenth as many`, `${ratio.toFixed(1)}x`, "linear: 10x", ratio <= 10);
  });
  return [
    against(`\`replay\` of ${name}, against \`git log -p\``, whole.replay, whole.log, 2),
    against("`install` there, against the same", whole.install, whole.log, 5),
    ...growth,
  ];
}

export async function benchReal({ historyRounds = 3, real, long }: Options): Promise<Row[]> {
  const rows: Row[] = [];
  const histories = [
    { path: real, files: YAML, baseline: "`git log -p` of its YAML", bar: 2 },
    { path: long, files: [], baseline: "`git log -p`", bar: 3 },
  ];
  for (const { path, files, baseline, bar } of histories) {
    if (!path) continue;
    const { gitDir, name } = await describe(path);
    const costs = await wholeHistory(gitDir, files, historyRounds);
    rows.push(
      against(`\`replay\` of ${name}, against ${baseline}`, costs.replay, costs.log, bar),
      against("`install` there, against the same", costs.install, costs.log, 5),
    );
    if (path === long) rows.push(await checkRow(gitDir, name, historyRounds));
  }
  return rows;
}
