import { checkDecisions, checkHistory, checkPins } from "./checks.mjs";
import { FAULTS } from "./faults.mjs";
import { readHistory } from "./history.mjs";
import { checkLanding } from "./landing/checks.mjs";
import { Clusters } from "./landing/clusters.mjs";
import { within } from "./process.mjs";
import { seeded } from "./random.mjs";
import { tallied, untried } from "./tallies.mjs";
import { Writers } from "./writers.mjs";

const PUSHES_PER_ROUND = 500;
const PUSHES_PER_FAULT = 8;
const RECOVERY_SECONDS = 30;

/** Spreads rounds of every fault over the run. After each fault, a push must land. */
async function inflict({ stage, writers, clusters }, { pushes: total, seed, hook }, problems) {
  const { pushes } = writers;
  const random = seeded(seed, "faults");
  const names = Object.keys(FAULTS).filter((name) => hook && (stage.postgres || name !== "restart-postgres"));
  const plan = Array.from({ length: Math.ceil(total / PUSHES_PER_ROUND) }, () => random.shuffled(names)).flat();
  const faults = Object.fromEntries(names.map((name) => [name, { times: 0, strikes: 0, undecided: 0 }]));
  const reach = async (target) => {
    if (!(await within(60 + Math.max(0, target - pushes.length), () => pushes.length >= target)))
      throw new Error("pushes hang");
  };
  for (const [index, name] of plan.entries()) {
    await reach((total * (index + 0.5)) / (plan.length + 0.5));
    const from = pushes.length;
    const endure = () => reach(pushes.length + PUSHES_PER_FAULT);
    const strikes = await FAULTS[name]({ stage, writers, clusters, random, endure });
    const ended = Date.now();
    const hasLanded = () => pushes.slice(from).some(({ outcome, start }) => outcome === "landed" && start > ended);
    const hasRecovered = await within(RECOVERY_SECONDS, hasLanded);
    faults[name].times++;
    faults[name].strikes += strikes;
    faults[name].undecided += pushes.slice(from).filter(({ outcome }) => outcome === "undecided").length;
    if (index % names.length === 0) console.error(`${pushes.length} of ${total} pushes`);
    if (hasRecovered) continue;
    problems.push(`stalled: nothing landed for ${RECOVERY_SECONDS} s after ${name}: ${pushes.at(-1).text}`);
    return faults;
  }
  await reach(total);
  for (const name of names) if (faults[name].strikes === 0) problems.push(`untested: ${name} never struck`);
  return faults;
}

async function checkService(stage, history, pins, pushes) {
  const problems = stage.replicas.flatMap(({ crashes }) => crashes);
  if (problems.length > 0) return { problems };
  const [first] = stage.replicas;
  await stage.knowsTip(RECOVERY_SECONDS);
  for (const replica of stage.replicas) {
    problems.push(...(await checkPins((path) => stage.get(replica, path), history, pins)));
  }
  const decisions = await checkDecisions((path) => stage.get(first, path), pushes);
  return { recorded: decisions.recorded, problems: [...problems, ...decisions.problems] };
}

export async function soak(stage, options) {
  await stage.createHosts();
  const writers = new Writers(stage.host, options.seed);
  const clusters = new Clusters(stage.landingHost, options.seed);
  await Promise.all([writers.found(), clusters.found()]);
  if (options.hook) await stage.guard(options);

  const problems = [];
  const started = Date.now();
  const inflicting = inflict({ stage, writers, clusters }, options, problems).finally(() => {
    writers.isStopped = true;
    clusters.isStopped = true;
  });
  const [faults] = await Promise.all([inflicting, writers.race(), options.hook && clusters.release()]);
  if (!(await writers.converge(RECOVERY_SECONDS))) problems.push("stalled: the writers did not converge");
  const seconds = (Date.now() - started) / 1000;

  const { pushes } = writers;
  const history = await readHistory(stage.host);
  const { steps } = history;
  const audited = checkHistory(history, writers);
  const service = options.hook ? await checkService(stage, steps, audited.pins, pushes) : { problems: [] };
  const landing = options.hook ? await checkLanding(clusters) : { problems: [] };
  const tallies = tallied(pushes, audited.cases);
  return {
    pushes: pushes.length,
    pushesPerSecond: Number((pushes.length / seconds).toFixed(1)),
    steps: steps.length,
    recordedDecisions: service.recorded,
    ...tallies,
    landing: landing.tally,
    disk: stage.disk?.kind,
    faults,
    logged: stage.replicas.map(({ complaints }) => complaints),
    problems: [
      ...problems,
      ...audited.problems,
      ...service.problems,
      ...landing.problems,
      ...untried(tallies, options.pushes),
    ],
  };
}
