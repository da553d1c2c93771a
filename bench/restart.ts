import { setTimeout as sleep } from "node:timers/promises";
import { copyOf, generated } from "./histories.ts";
import { versus } from "./push.ts";
import { pointHookAt } from "./replica.ts";
import { git, median, must, newDataFolder, type Options, type Row, startService } from "./support.ts";

const RESTARTS = 5;
const WARM_PUSHES = 5;
/** Long enough for the work that follows a push, or a first index, to end. */
const PAUSE_MS = { push: 500, install: 3000 };

interface Times {
  first: number;
  warm: number;
}

/** Guards all but the end of a history, then pushes its last commits one by one. It times the whole `git push`. */
async function measure(gitDir: string): Promise<Times> {
  const branch = await git(gitDir, "symbolic-ref", "HEAD");
  const count = RESTARTS * (1 + WARM_PUSHES) + 1;
  const latest = await git(gitDir, "rev-list", "--first-parent", "--reverse", `--max-count=${count}`, branch);
  const [start = "", ...ids] = latest.split("\n");
  const target = copyOf(gitDir);
  await git(target, "config", "core.bare", "true");
  await git(target, "config", "receive.autogc", "false");
  await git(target, "update-ref", branch, start);
  const push = async (): Promise<number> => {
    // Declared, since a real history's writers did not come this close together.
    const args = ["--git-dir", gitDir, "push", "-q", "-o", "rollback=a benchmark", target, `${ids.shift()}:${branch}`];
    const { ms } = await must("git", args);
    await sleep(PAUSE_MS.push);
    return ms;
  };

  const data = newDataFolder();
  let service = await startService(data);
  await service.install(target);
  await sleep(PAUSE_MS.install);
  const times: Record<keyof Times, number[]> = { first: [], warm: [] };
  for (let round = 0; round < RESTARTS; round++) {
    await service.stop();
    const { url } = service;
    service = await startService(data);
    pointHookAt(target, url, service.url);
    times.first.push(await push());
    // It ends once the whole ledger is in memory.
    await service.install(target);
    await sleep(PAUSE_MS.install);
    for (let n = 0; n < WARM_PUSHES; n++) times.warm.push(await push());
  }
  await service.stop();
  return { first: median(times.first), warm: median(times.warm) };
}

function againstWarm(what: string, { first, warm }: Times): Row {
  return versus(`The first push after a restart, in ${what}, against a warm one`, first, warm, 5);
}

/** The first push to a service that has just started on its own data folder. */
export async function benchRestart({ commits = 100_000, real, long }: Options): Promise<Row[]> {
  const tenth = await measure(await generated(commits / 10, 5000));
  const whole = await measure(await generated(commits, 5000));
  const rows = [
    againstWarm(`${(commits / 10).toLocaleString("en")} generated commits`, tenth),
    againstWarm(`${commits.toLocaleString("en")} generated commits`, whole),
    versus("The same first push, against a tenth of the history", whole.first, tenth.first, 1.5),
  ];
  for (const path of [real ?? [], long ?? []].flat()) {
    const gitDir = await git(path, "rev-parse", "--absolute-git-dir");
    rows.push(againstWarm(path, await measure(gitDir)));
  }
  return rows;
}
