import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { eventually } from "../../support/process.ts";
import { manifest } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { INTAKE, landing, SALVAGE, settled } from "./support.ts";

const service = await Service.start();
const IMAGES = Array.from({ length: 20 }, (_, index) => `app${index}`);
const WITHDRAWN = 7;

/** A version is the minor number of each image. Five images share a file. */
function filesFor(versions) {
  const tags = IMAGES.map((image, index) => [image, `1.${versions[index]}.0`]);
  return Object.fromEntries(
    [0, 1, 2, 3].map((n) => [`team${n}.yaml`, manifest(Object.fromEntries(tags.slice(n * 5, n * 5 + 5)), `team${n}`)]),
  );
}

async function versionsAt(repo, commit) {
  const text = await repo.bareGit("grep", "-h", "image:", commit, "--", "team*");
  return [...text.matchAll(/:1\.(\d+)\.0/g)].map(([, minor]) => Number(minor));
}

function dice(seed) {
  const rolls = fc.sample(fc.noBias(fc.nat(99)), { seed, numRuns: 500 });
  return (percent) => rolls.pop() < percent;
}

/** As Flux does, a cluster writes all that it last saw in the registry as one commit, on main or on its old branch. */
function clustersOf(repo, registry) {
  return Promise.all(
    ["east", "west", "north"].map(async (region) => {
      const name = `flux-${region}`;
      const who = { name, email: `${name}@example.test`, pusher: name };
      const clone = await repo.clone();
      const cluster = {
        seen: [...registry],
        async reconcile(isIntake = false) {
          if (!isIntake) await clone.reset();
          await clone.commit(who, filesFor(cluster.seen));
          return clone.push(who, [`HEAD:refs/heads/${isIntake ? `intake/${region}` : "main"}`]);
        },
      };
      return cluster;
    }),
  );
}

async function expectNothingWentDown(repo, start) {
  let previous = await versionsAt(repo, start);
  for (const commit of (await repo.bareGit("rev-list", "--reverse", `${start}..main`)).split("\n")) {
    const versions = await versionsAt(repo, commit);
    expect(IMAGES.filter((_, index) => versions[index] < previous[index])).toEqual([]);
    previous = versions;
  }
}

describe.concurrent("three clusters and twenty images", () => {
  test("with salvage, a withdrawn image holds up no other, and nothing goes down", async () => {
    const chance = dice(7);
    const registry = IMAGES.map(() => 0);
    const repo = await landing(service, filesFor(registry), `${SALVAGE}window: 2s\n`);
    const start = await repo.bareGit("rev-parse", "main");
    const clusters = await clustersOf(repo, registry);
    clusters[0].seen[WITHDRAWN] = 1;
    expect((await clusters[0].reconcile()).status).toBe(0);
    clusters[0].seen[WITHDRAWN] = 0;

    const round = async () => {
      for (const { status, text } of await Promise.all(clusters.map((cluster) => cluster.reconcile()))) {
        expect(status, text).not.toBe(0);
        expect(text).not.toContain("[undecided]");
      }
    };
    for (let count = 0; count < 4; count++) {
      for (const index of IMAGES.keys()) {
        if (index !== WITHDRAWN && (count === index % 4 || chance(40))) registry[index]++;
        for (const { seen } of clusters) if (chance(60)) seen[index] = registry[index];
      }
      await round();
    }
    for (const cluster of clusters) cluster.seen = [...registry];
    const wanted = registry.with(WITHDRAWN, 1);
    const hasConverged = async () => {
      await round();
      await settled(repo);
      return String(await versionsAt(repo, "main")) === String(wanted);
    };
    await eventually("the other nineteen are at their newest", hasConverged, 60);
    await expectNothingWentDown(repo, start);
  });

  test("with intake, a release of seven images is one commit", async () => {
    const chance = dice(11);
    const registry = IMAGES.map(() => 1);
    const repo = await landing(service, filesFor(registry), INTAKE("15s"));
    const start = await repo.bareGit("rev-parse", "main");
    const clusters = await clustersOf(repo, registry);
    const wanted = [...registry];
    registry[WITHDRAWN] = 0;
    const pushes = [];
    for (const index of [0, 3, 5, 9, 12, 16, 19]) {
      wanted[index] = registry[index] = 2;
      const cluster = clusters[chance(33) ? 0 : chance(50) ? 1 : 2];
      const seen = [...registry];
      // Clusters run side by side, and each does one thing at a time.
      cluster.busy = Promise.resolve(cluster.busy).then(() => Object.assign(cluster, { seen }).reconcile(true));
      pushes.push(cluster.busy);
    }
    for (const { status, text } of await Promise.all(pushes)) expect(status, text).toBe(0);
    await eventually("the batch lands", async () => (await repo.bareGit("rev-parse", "main")) !== start, 60);
    await settled(repo);
    expect(await versionsAt(repo, "main")).toEqual(wanted);
    expect(await repo.bareGit("log", "--format=%s", `${start}..main`)).toBe("Update 7 image versions");
    expect(await repo.bareGit("log", "-1", "--format=%b")).toMatch(/Left out:\n.*app7 .*\[downgrade\]/);
  });
});
