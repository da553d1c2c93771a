import { setTimeout as sleep } from "node:timers/promises";
import { tagOf } from "../draft.mjs";
import { Pause } from "../pause.mjs";
import { count, must, within } from "../process.mjs";
import { seeded } from "../random.mjs";
import { PLAIN, REASON } from "../wording.mjs";

export const LANDING_POLICY = `window: 1s
salvage: [flux-north]
intake: [{from: "intake/*", to: main, batch: 2s, by: ["flux-*"]}]
`;

/** A hook's reports and a failed landing are both retried ever more slowly. */
const ARRIVAL_SECONDS = 120;
const RELEASES_IN_A_ROW = 3;
const WEEK = 7 * 24 * 60 * 60;

const [OPERATOR, GUEST, SALVAGED] = ["operator", "guest", "flux-north"].map((name) => ({ name }));
const imagesOf = (name, length, kinds) => Array.from({ length }, (_, n) => `${name}-${kinds[n % kinds.length]}-${n}`);

/**
 * East goes on from its old branch, west rebuilds its own from main for each push, and CI deletes its own at once. Two
 * of CI's pushes in an outage may have no order but that of their tags, so it has no hashes.
 */
const INTAKES = [
  { name: "flux-east", keepsBranch: true, images: imagesOf("east", 12, ["overruled", "version", "hash"]) },
  { name: "flux-west", images: imagesOf("west", 12, ["hash", "overruled", "version"]) },
  { name: "flux-ci", deletesBranch: true, images: imagesOf("ci", 12, ["version"]) },
];
export const SALVAGED_IMAGES = imagesOf("north", 2, ["version", "hash"]);
/** Writers keep trying to change these, in ways that must never land. */
export const FIXED = { withdrawn: "1.5.0", declared: "abc1234", uninvited: "1.0.0" };
const LOWER = "1.4.0";

const releaseOf = (image, number) => tagOf(image, number, image.includes("version"));

/**
 * Writers whose changes the service lands. An image gets a few releases and is then left alone until main has the last,
 * so no later release can make up for one that was lost.
 */
export class Clusters {
  isStopped = false;
  pause = new Pause();
  problems = [];
  tally = {};
  releases = {};
  /** For each image, the tag that main must come to have. */
  newest = {};
  /** The last commit of each intake branch that is kept. */
  branches = new Map();

  constructor(host, seed) {
    Object.assign(this, { host, seed });
  }

  async found() {
    for (const image of [...INTAKES.flatMap(({ images }) => images), ...SALVAGED_IMAGES]) this.next(image);
    const tip = this.host.commit(OPERATOR, [], { ...FIXED, ...this.newest }, PLAIN, WEEK);
    await this.host.push({ writer: OPERATOR, tip });
  }

  next(image) {
    this.releases[image] = (this.releases[image] ?? 0) + 1;
    this.newest[image] = releaseOf(image, this.releases[image]);
    return { [image]: this.newest[image] };
  }

  /** Main's tip, which the service may have made. */
  async main() {
    while (!this.host.tip()) {
      this.reading ??= this.readMain().finally(() => {
        this.reading = undefined;
      });
      await this.reading;
    }
    return this.host.tip();
  }

  async readMain() {
    const id = this.host.tipId();
    await this.host.fetch();
    const lines = await must("git", ["--git-dir", this.host.local, "grep", "image:", id]);
    const tags = Object.fromEntries([...lines.matchAll(/:(\S+)\.yaml:.*:(\S+)$/gm)].map(([, ...pair]) => pair));
    this.host.commits.set(id, { id, tags });
  }

  release() {
    return Promise.all([...INTAKES.map((cluster) => this.runIntake(cluster)), this.runOthers()]);
  }

  async runIntake(cluster) {
    const random = seeded(this.seed, cluster.name);
    for (let turn = 0; !this.isStopped; turn++) {
      const image = cluster.images[turn % cluster.images.length];
      await this.expectNewest([image]);
      for (let left = RELEASES_IN_A_ROW; left > 0 && !this.isStopped; left--) {
        await this.pause.outside(async () => {
          await this.offer(cluster, this.next(image));
          if (left === 1 && image.includes("overruled")) await this.overrule(image);
        });
        // After an outage, only commit dates order some pushes, and those are in seconds.
        await sleep(1100 + random.below(400));
      }
    }
  }

  async offer(cluster, changes) {
    const branch = `intake/${cluster.name}`;
    const tip = this.host.commit(cluster, [this.branches.get(cluster) ?? (await this.main())], changes, PLAIN);
    if (!(await within(ARRIVAL_SECONDS, () => this.host.pushBranch(cluster, branch, tip)))) {
      this.problems.push(`stalled: ${branch} took no push`);
    }
    count(this.tally, "intakePushes");
    if (cluster.keepsBranch) this.branches.set(cluster, tip);
    if (cluster.deletesBranch) await this.host.pushBranch(cluster, branch);
  }

  /** A person sets another hash while the cluster's still waits. */
  async overrule(image) {
    const tag = releaseOf(`${image} by hand`, this.releases[image]);
    if (!(await within(2, async () => (await this.pushToMain(OPERATOR, [[{ [image]: tag }]])) === "landed"))) return;
    this.newest[image] = tag;
    count(this.tally, "overruled");
  }

  /** Each of `commits` is `[changes, message]`. */
  async pushToMain(writer, commits) {
    const base = await this.main();
    const add = (parent, [changes, message = PLAIN]) => this.host.commit(writer, [parent], changes, message);
    return (await this.host.push({ writer, base, tip: commits.reduce(add, base) })).outcome;
  }

  /** As Flux does, it offers all that it sees each time, and is refused for one image. */
  pushForSalvage() {
    const seen = Object.fromEntries(SALVAGED_IMAGES.map((image) => [image, this.newest[image]]));
    return this.pushToMain(SALVAGED, [[{ declared: "bcd2345" }, REASON], [{ ...seen, withdrawn: LOWER }]]);
  }

  async runOthers() {
    const random = seeded(this.seed, "others");
    const mishaps = [
      // An older file takes the place of the present one, by way of another name.
      [{ "withdrawn.other": LOWER }, { withdrawn: null }, { "withdrawn.other": null, withdrawn: LOWER }],
      // The pin moves away, and an older one is put in its place.
      [{ withdrawn: null, "withdrawn.other": FIXED.withdrawn }, { withdrawn: LOWER }],
    ];
    while (!this.isStopped) {
      await this.pause.outside(async () => {
        this.next(random.pick(SALVAGED_IMAGES));
        await this.pushForSalvage();
        const commits = random.pick(mishaps).map((changes) => [changes]);
        if ((await this.pushToMain(OPERATOR, commits)) === "refused") count(this.tally, "movesRefused");
        const uninvited = this.host.commit(GUEST, [await this.main()], { uninvited: "6.0.0" }, PLAIN);
        await this.host.pushBranch(GUEST, "intake/guest", uninvited);
      });
      await sleep(2000 + random.below(2000));
    }
  }

  /** Waits until main has the newest tag of each image. One that stays behind is a problem, once. */
  async expectNewest(images = Object.keys(this.newest)) {
    let tags;
    const behind = () => images.filter((image) => tags[image] !== this.newest[image]);
    await within(ARRIVAL_SECONDS, async () => {
      ({ tags } = await this.main());
      if (behind().length === 0) return true;
      if (behind().some((image) => SALVAGED_IMAGES.includes(image))) await this.pushForSalvage();
      await sleep(1000);
    });
    for (const image of behind()) {
      this.problems.push(`behind: main has ${image} at ${tags[image]}, not ${this.newest[image]}`);
      this.newest[image] = tags[image];
    }
  }

  /** The fault. As the manual says, intake branches are then deleted, and clusters offer what main lacks. */
  async surviveRestore() {
    const { host, pause } = this;
    const { kept, putBack } = await pause.during(async () => {
      await this.expectNewest();
      return { kept: host.moves().length, putBack: host.backUp() };
    });
    await within(60, () => host.moves().length > kept + 1);
    await pause.during(async () => {
      await this.main();
      await putBack();
      this.branches.clear();
      const { tags } = await this.main();
      for (const cluster of INTAKES) {
        await host.pushBranch(cluster, `intake/${cluster.name}`);
        const lacking = cluster.images.filter((image) => tags[image] !== this.newest[image]);
        await this.offer(cluster, Object.fromEntries(lacking.map((image) => [image, this.newest[image]])));
      }
    });
    return 1;
  }
}
