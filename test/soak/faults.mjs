import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { objectPath } from "./host.mjs";
import { within } from "./process.mjs";

const LEGS = ["request", "reply"];
const PAST_THE_DEADLINE_MS = 4300;
const PUSHES_LOST = 6;

/** The service may add a file meanwhile. `maxRetries` would not help, since it does not list the folder again. */
function deleteInUse(folder, triesLeft = 10) {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    if (error.code !== "ENOTEMPTY" || triesLeft === 0) throw error;
    deleteInUse(folder, triesLeft - 1);
  }
}

/** The service works on the same files meanwhile, so any of them may be gone. */
function ifThere(act) {
  try {
    return act();
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
    return undefined;
  }
}

function mirrorsOf({ data }) {
  const names = ifThere(() => readdirSync(join(data, "mirrors"))) ?? [];
  return names.filter((name) => name.endsWith(".git")).map((name) => join(data, "mirrors", name));
}

/** Damages what the next push will read: the objects of the tip, and the packs. */
function corrupting(damage, others = []) {
  return async ({ stage, random, endure }) => {
    let damaged = 0;
    for (const mirror of stage.replicas.flatMap(mirrorsOf)) {
      const packs = (ifThere(() => readdirSync(join(mirror, "objects/pack"))) ?? []).map((it) => `objects/pack/${it}`);
      const objects = stage.host.tip().objects.map((id) => objectPath(mirror, id));
      const paths = [...objects, ...[...packs, ...others].map((name) => join(mirror, name))];
      for (const path of paths.filter(() => random.percent(70))) {
        ifThere(() => {
          writeFileSync(`${path}.damaged`, damage(readFileSync(path), random));
          renameSync(`${path}.damaged`, path);
          damaged++;
        });
      }
    }
    await endure();
    return damaged;
  };
}

function flipBit(bytes, random) {
  if (bytes.length > 0) bytes[random.below(bytes.length)] ^= 1 << random.below(8);
  return bytes;
}

function meddling(choose) {
  return async ({ stage: { balancer }, random, endure }) => {
    const before = balancer.meddled;
    balancer.meddle = () => choose(random);
    await endure();
    balancer.meddle = undefined;
    return balancer.meddled - before;
  };
}

/** Restores the modelled repository. The writers go on from the backup, unless the lost commits are pushed again. */
async function restore({ stage, writers }, pushesAgain) {
  const { host } = stage;
  const { pause } = writers;
  const { kept, putBack } = await pause.during(() => {
    writers.mayForce = false;
    return { kept: host.moves().length, putBack: host.backUp() };
  });
  await within(60, () => host.moves().length >= kept + PUSHES_LOST);
  return pause.during(async () => {
    const lost = host.tip();
    if (!(await stage.knowsTip(30))) throw new Error("the service did not hear of the last push before a restore");
    await putBack();
    writers.noteRestore(lost);
    if (pushesAgain) await writers.pushAgain(lost);
    writers.mayForce = true;
    return 1;
  });
}

/** Each lasts for some pushes, undoes what the service cannot, and gives how many times it really struck. */
export const FAULTS = {
  async kill({ stage, random, endure }) {
    const replica = random.pick(stage.replicas);
    await within(2, () => stage.balancer.sockets.size > 0);
    const wasKilled = await replica.kill();
    await Promise.all([replica.boot(), endure()]);
    return Number(wasKilled);
  },
  cut: meddling((random) => random.percent(70) && { cut: { leg: random.pick(LEGS), share: random.below(100) / 100 } }),
  delay: meddling((random) => ({
    delayed: random.pick(LEGS),
    delay: random.percent(15) ? PAST_THE_DEADLINE_MS : random.below(600),
  })),
  async "restart-postgres"({ stage: { postgres }, random, endure }) {
    postgres.stop(random.pick(["immediate", "immediate", "fast"]));
    await endure();
    postgres.boot();
    return 1;
  },
  async "full-disk"({ stage: { disk, replicas }, random, endure }) {
    const failedWrites = () => replicas.reduce((sum, replica) => sum + replica.failedWrites, 0);
    const before = failedWrites();
    const makeRoom = await disk.fill(replicas, random);
    await Promise.all([endure(), within(5, () => failedWrites() > before)]);
    await makeRoom();
    return failedWrites() - before;
  },
  async "delete-mirror"({ stage, endure }) {
    const mirrors = stage.replicas.flatMap(mirrorsOf);
    for (const mirror of mirrors) deleteInUse(mirror);
    await endure();
    return mirrors.length;
  },
  "garble-mirror": corrupting(() => "[ not what git wrote", ["config", "HEAD"]),
  "truncate-mirror": corrupting((bytes, random) => bytes.subarray(0, random.below(2) * (bytes.length >> 1))),
  "flip-bits-in-mirror": corrupting(flipBit),
  restore: (scene) => restore(scene, false),
  "restore-and-push-again": (scene) => restore(scene, true),
  "restore-under-intake": ({ clusters }) => clusters.surviveRestore(),
};
