import { basename } from "node:path";
import { copyOf, generated } from "./histories.mjs";
import { git, highwater, median, must, row, startService } from "./support.mjs";

async function measure(gitDir, rounds) {
  const runs = { log: [], replay: [], index: [] };
  const log = ["--git-dir", gitDir, "log", "-p", "--first-parent", "--", "*.yaml", "*.yml"];
  const copy = copyOf(gitDir);
  for (let round = 0; round < rounds; round++) {
    runs.log.push(await must("git", log, { keepOutput: false }));
    runs.replay.push(await highwater(["replay", "-C", gitDir], { keepOutput: false, watchMemory: true }));
    const service = await startService();
    runs.index.push({ ...(await service.install(copy)), mb: service.peakMb() });
    await service.stop();
  }
  const summary = (list) => ({
    seconds: median(list.map(({ ms }) => ms)) / 1000,
    mb: Math.max(...list.map(({ mb }) => mb)),
  });
  return Object.fromEntries(Object.entries(runs).map(([name, list]) => [name, summary(list)]));
}

const WAYS = { replay: "`replay`", index: "A first index" };

function rowsFor(what, result) {
  return Object.entries(WAYS).map(([way, name]) => {
    const { seconds, mb } = result[way];
    const ratio = seconds / result.log.seconds;
    const shown = `${seconds.toFixed(1)} s against ${result.log.seconds.toFixed(1)} s: ${ratio.toFixed(2)}x, ${mb.toFixed(0)} MB`;
    return row(`${name} of ${what}, against \`git log -p\``, shown, "2x, 400 MB", ratio <= 2 && mb < 400);
  });
}

/** `real` is the git directory of a repository to measure as well. */
export async function benchHistory({ historyRounds = 3, commits = 100_000, real }) {
  const [tenth, whole] = [
    await measure(await generated(commits / 10, 5000), historyRounds),
    await measure(await generated(commits, 5000), historyRounds),
  ];
  const rows = rowsFor(`${commits.toLocaleString("en")} generated commits`, whole);
  for (const [way, name] of Object.entries(WAYS)) {
    const ratio = whole[way].seconds / tenth[way].seconds;
    rows.push(row(`${name} of those, against a tenth as many`, `${ratio.toFixed(1)}x`, "linear: 10x", ratio <= 10));
  }
  if (!real) return rows;
  const gitDir = await git(real, "rev-parse", "--absolute-git-dir");
  const count = Number(await git(gitDir, "rev-list", "--count", "--first-parent", "HEAD")).toLocaleString("en");
  return [...rows, ...rowsFor(`${basename(real, ".git")} (${count} commits)`, await measure(gitDir, historyRounds))];
}
