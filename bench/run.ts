// npm run bench -- [PART...] [--real GIT_DIR] [--long GIT_DIR] [--commits N] [--rounds N] [--history-rounds N]
//   [--repositories N] [--decisions N] [--database POSTGRES_URL]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { benchEvidence } from "./evidence.ts";
import { benchHistory, benchReal } from "./history.ts";
import { benchLists } from "./lists.ts";
import { benchBinary, benchFleet, benchLoad } from "./load.ts";
import { benchPush } from "./push.ts";
import { benchReplica } from "./replica.ts";
import { benchRestart } from "./restart.ts";
import { at, must, type Options, type Row } from "./support.ts";

const PARTS: Record<string, (options: Options) => Promise<Row[]>> = {
  push: benchPush,
  evidence: benchEvidence,
  history: benchHistory,
  real: benchReal,
  load: benchLoad,
  fleet: benchFleet,
  binary: benchBinary,
  replica: benchReplica,
  restart: benchRestart,
  lists: benchLists,
};
const flags = ["real", "long", "commits", "rounds", "history-rounds", "repositories", "decisions", "database"];
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: Object.fromEntries(flags.map((name) => [name, { type: "string" } as const])),
});
const parts = (positionals.length > 0 ? positionals : Object.keys(PARTS)).map((name) => {
  const part = PARTS[name];
  if (!part) throw new Error(`"${name}" is none of ${Object.keys(PARTS).join(", ")}`);
  return part;
});
const number = (name: string): number | undefined => (values[name] ? Number(values[name]) : undefined);
const options: Options = {
  real: values.real,
  long: values.long,
  database: values.database,
  commits: number("commits"),
  rounds: number("rounds"),
  historyRounds: number("history-rounds"),
  repositories: number("repositories"),
  decisions: number("decisions"),
};

console.log(
  `${cpus().length} cores of ${at(cpus(), 0).model}, Node ${process.version}, ${(await must("git", ["version"])).text}`,
);
console.log("| Measure | Result | Bar | Holds |\n|---|---|---|---|");
for (const part of parts) {
  for (const { measure, result, bar, holds } of await part(options)) {
    console.log(`| ${measure} | ${result} | ${bar} | ${holds ? "yes" : "no"} |`);
    if (!holds) process.exitCode = 1;
  }
}
