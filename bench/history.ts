import { basename } from "node:path";
import { copyOf, generated } from "./histories.ts";
import { git, highwater, median, must, type Options, type Row, type Run, row, startService } from "./support.ts";

type Way = "log" | "replay" | "index";

interface Cost {
  seconds: number;
  mb: number;
}

async function measure(gitDir: string, rounds: number): Promise<Record<Way, Cost>> {
  const runs: Record<Way, Run[]> = { log: [], replay: [], index: [] };
  const log = ["--git-dir", gitDir, "log", "-p", "--first-parent", "--", "*.yaml", "*.yml"];
  const copy = copyOf(gitDir);
  for (let round = 0; round < rounds; round++) {
    runs.log.push(await must("git", log, { keepOutput: false }));
    runs.replay.push(await highwater(["replay", "-C", gitDir], { keepOutput: false, watchMemory: true }));
    const service = await startService();
    runs.index.push({ ...(await service.install(copy)), mb: service.peakMb() });
    await service.stop();
  }
  const summary = (list: Run[]): Cost => ({
    seconds: median(list.map(({ ms }) => ms)) / 1000,
    mb: Math.max(...list.map(({ mb }) => mb)),
  });
  return { log: summary(runs.log), replay: summary(runs.replay), index: summary(runs.index) };
}

const WAYS: [Way, string][] = [
  ["replay", "`replay`"],
  ["index", "A first index"],
];

function rowsFor(what: string, result: Record<Way, Cost>): Row[] {
  return WAYS.map(([way, name]) => {
    const { seconds, mb } = result[way];
    const ratio = seconds / result.log.seconds;
    const shown = `${seconds.toFixed(1)} s against ${result.log.seconds.toFixed(1)} s: ${ratio.toFixed(2)}x, ${mb.toFixed(0)} MB`;
    return row(`${name} of ${what}, against \`git log -p\``, shown, "2x, 400 MB", ratio <= 2 && mb < 400);
  });
}

export async function benchHistory({ historyRounds = 3, commits = 100_000, real }: Options): Promise<Row[]> {
  const [tenth, whole] = [
    await measure(await generated(commits / 10, 5000), historyRounds),
    await measure(await generated(commits, 5000), historyRounds),
  ];
  const rows = rowsFor(`${commits.toLocaleString("en")} generated commits`, whole);
  for (const [way, name] of WAYS) {
    const ratio = whole[way].seconds / tenth[way].seconds;
    rows.push(row(`${name} of those, against a tenth as many`, `${ratio.toFixed(1)}x`, "linear: 10x", ratio <= 10));
  }
  if (!real) return rows;
  const gitDir = await git(real, "rev-parse", "--absolute-git-dir");
  const count = Number(await git(gitDir, "rev-list", "--count", "--first-parent", "HEAD")).toLocaleString("en");
  return [...rows, ...rowsFor(`${basename(real, ".git")} (${count} commits)`, await measure(gitDir, historyRounds))];
}
