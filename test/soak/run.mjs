import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError, Option } from "commander";
import { soak } from "./soak.mjs";
import { Stage } from "./stage.mjs";

function positive(text) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(text);
}

const program = new Command("npm run soak --")
  .option("--pushes <count>", "the least number of pushes", positive, 10_000)
  .option("--seed <number>", "for the writers' choices and the faults", positive, randomInt(1, 1_000_000))
  .addOption(new Option("--database <kind>").choices(["sqlite", "postgres"]).default("sqlite"))
  .option("--replicas <count>", "services behind the load balancer", positive, 1)
  .option("--no-hook", "leave the repository unguarded, to see the run fail")
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2));
const options = program.parse().opts();
if (options.replicas > 1 && options.database === "sqlite") program.error("Replicas need --database postgres.");

const stage = new Stage();
let leaving;
function leave(status) {
  leaving ??= stage.remove().then(() => process.exit(status));
}
function giveUp(error) {
  if (!leaving) console.error("The soak could not finish:", error);
  leave(2);
}
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, giveUp);
process.on("uncaughtException", giveUp);
const limit = Math.min(300 + options.pushes, 7 * 24 * 60 * 60);
setTimeout(() => giveUp(`it took over ${limit} s`), limit * 1000);

console.error(`Soaking with seed ${options.seed}`);
soak(stage, options).then((report) => {
  const { length } = report.problems;
  console.error(length === 0 ? "Passed" : `Failed, with ${length} problems`);
  process.stdout.write(`${JSON.stringify({ ...options, ...report }, null, 2)}\n`, () => leave(length === 0 ? 0 : 1));
}, giveUp);
