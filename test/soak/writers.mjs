import { setTimeout as sleep } from "node:timers/promises";
import { Draft, PINS, tagOf } from "./draft.mjs";
import { MOVES } from "./moves.mjs";
import { Pause } from "./pause.mjs";
import { seeded } from "./random.mjs";
import { PLAIN } from "./wording.mjs";

const BOTS = ["flux-east", "flux-west", "renovate"].map((name, lag) => ({ name, isBot: true, lag: lag + 1 }));
const PEOPLE = ["operator", "release-manager"].map((name) => ({ name, isBot: false }));
const WEEK = 7 * 24 * 60 * 60;

const movesOf = (role) => Object.entries(MOVES[role]).map(([name, move]) => [`${role}: ${name}`, ...move]);

export const KINDS = Object.keys(MOVES).flatMap((role) => movesOf(role).map(([kind]) => kind));

/** Moves are dealt in shuffled rounds, so that a short run has its share of each. */
function* dealt(writer, random) {
  const moves = movesOf(writer.isBot ? "bot" : "person");
  const round = moves.flatMap(([kind, times, make]) => Array(times).fill({ kind, make }));
  for (;;) yield* random.shuffled(round);
}

/** Bots that see the registry late, and people who roll back. All race for one branch. */
export class Writers {
  /** Those that git took as far as the hook. */
  pushes = [];
  /** The restores, each as a push that landed. */
  rewinds = [];
  isStopped = false;
  /** The rules cannot always tell a commit that a force push removed from one that a restore lost. */
  mayForce = true;
  pause = new Pause();
  newest = Object.fromEntries(PINS.map((pin) => [pin, 4]));

  constructor(host, seed) {
    Object.assign(this, { host, seed });
  }

  async found() {
    const tags = Object.fromEntries(PINS.map((pin) => [pin, tagOf(pin, 0)]));
    const tip = this.host.commit(PEOPLE[0], [], tags, PLAIN, WEEK);
    this.founding = await this.host.push({ writer: PEOPLE[0], tip });
  }

  race() {
    const write = async (writer) => {
      const random = seeded(this.seed, writer.name);
      for (const { kind, make } of dealt(writer, random)) {
        for (let outcome = "stale"; outcome === "stale"; ) {
          if (this.isStopped) return;
          outcome = await this.pause.outside(() => {
            if (!this.mayForce && kind.includes("force push")) return "skipped";
            const draft = new Draft(this, writer, random);
            return this.push({ writer, kind, base: draft.base, ...make(draft) });
          });
        }
        await sleep(random.below(writer.isBot ? 250 : 600));
      }
    };
    return Promise.all([...BOTS, ...PEOPLE].map(write));
  }

  /** Every bot now sees one last release of each image. Whether git comes to hold them all. */
  async converge(seconds) {
    const wanted = PINS.map((pin) => [pin, tagOf(pin, ++this.newest[pin])]);
    const missing = (base = this.host.tip()) => wanted.filter(([pin, tag]) => base.tags[pin] !== tag);
    const end = Date.now() + seconds * 1000;
    const write = async (writer) => {
      for (; missing().length > 0 && Date.now() < end; await sleep(200)) {
        const base = this.host.tip();
        const tip = this.host.commit(writer, [base], Object.fromEntries(missing(base).slice(0, 2)), PLAIN);
        await this.push({ writer, kind: "bot: update", base, tip });
      }
    };
    await Promise.all(BOTS.map(write));
    return missing().length === 0;
  }

  /** Call it during a pause, once the host has been restored from a backup. */
  noteRestore(lost) {
    const { era } = this.host;
    const rewind = { writer: PEOPLE[0], base: lost, tip: this.host.tip(), era, rules: [], warnings: [] };
    this.rewinds.push({ ...rewind, outcome: "landed", isUnwritten: true });
  }

  /** A bot, to which the most rules apply, pushes the commits that a restore lost. */
  async pushAgain(lost) {
    const request = { writer: BOTS[0], kind: "lost commits", base: this.host.tip(), tip: lost, isUnwritten: true };
    let outcome = "undecided";
    for (let tries = 0; tries < 10 && outcome === "undecided"; tries++) outcome = await this.push(request);
  }

  async push(request) {
    const push = await this.host.push(request);
    if (push.outcome !== "stale") this.pushes.push(push);
    if (push.outcome === "undecided") await sleep(200);
    return push.outcome;
  }
}
