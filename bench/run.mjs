// npm run bench -- [PART...] [--real GIT_DIR] [--commits N] [--rounds N] [--history-rounds N] [--repositories N]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { benchHistory } from "./history.mjs";
import { benchBinary, benchFleet, benchLoad } from "./load.mjs";
import { benchPush } from "./push.mjs";
import { must } from "./support.mjs";

const PARTS = { push: benchPush, history: benchHistory, load: benchLoad, fleet: benchFleet, binary: benchBinary };
const flags = ["real", "commits", "rounds", "history-rounds", "repositories"];
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: Object.fromEntries(flags.map((name) => [name, { type: "string" }])),
});
const unknown = positionals.find((name) => !(name in PARTS));
if (unknown) throw new Error(`"${unknown}" is none of ${Object.keys(PARTS).join(", ")}`);
const number = (name) => values[name] && Number(values[name]);
const options = {
  real: values.real,
  commits: number("commits"),
  rounds: number("rounds"),
  historyRounds: number("history-rounds"),
  repositories: number("repositories"),
};

console.log(
  `${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}, ${(await must("git", ["version"])).text}`,
);
console.log("| Measure | Result | Bar | Holds |\n|---|---|---|---|");
for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  for (const { measure, result, bar, holds } of await PARTS[part](options)) {
    console.log(`| ${measure} | ${result} | ${bar} | ${holds ? "yes" : "no"} |`);
    if (!holds) process.exitCode = 1;
  }
}
