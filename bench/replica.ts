import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clientOf, copyOf, generated, pushArgs, upgrades } from "./histories.ts";
import { at, newDataFolder, type Options, type Row, row, startService, timed } from "./support.ts";

/** Changes the service's URL without `install`, which would load the ledger. */
export function pointHookAt(gitDir: string, from: string, to: string): void {
  const config = join(gitDir, "hooks/highwater.conf");
  writeFileSync(config, readFileSync(config, "utf8").replace(from, to));
}

/** The first push to a service that has just started, with no mirror, on a database that another has filled. */
export async function benchReplica({ commits = 100_000, database }: Options): Promise<Row[]> {
  const template = await generated(commits, 5000);
  const [target, { client, ids }] = [copyOf(template), await clientOf(template, upgrades(1, 50))];
  const [used, empty] = [newDataFolder(), newDataFolder()];
  const url = database ?? `sqlite:${join(used, "highwater.db")}`;
  const first = await startService(used, url);
  await first.install(target);
  await first.stop();

  copyFileSync(join(used, "secret"), join(empty, "secret"));
  const second = await startService(empty, url);
  pointHookAt(target, first.url, second.url);
  const { status, ms } = await timed("git", pushArgs(client, target, at(ids, 0)));
  await second.stop();
  const on = database ? "PostgreSQL" : "SQLite";
  return [
    row(
      `The first push to a new replica with an empty disk, at ${commits.toLocaleString("en")} commits on ${on}`,
      `${status === 0 ? "passed" : "undecided"} after ${(ms / 1000).toFixed(1)} s`,
      "4 s",
      status === 0,
    ),
  ];
}
