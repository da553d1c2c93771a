import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { seeded } from "./random.mjs";

const ORDERED = ["cart", "search", "billing", "mail", "login"];
const PINS = [...ORDERED, "web", "worker", "reports"];
const BOTS = ["flux-east", "flux-west", "renovate"].map((name, lag) => ({ name, isBot: true, lag: lag + 1 }));
const PEOPLE = ["operator", "release-manager"].map((name) => ({ name, isBot: false }));
const WEEK = 7 * 24 * 60 * 60;

function tagOf(pin, release) {
  if (ORDERED.includes(pin)) return `1.${Math.floor(release / 12)}.${release % 12}`;
  return `c${createHash("sha1").update(`${pin} ${release}`).digest("hex").slice(0, 10)}f`;
}

/** Bots that see the registry late, and people who roll back. All race for one branch. */
export class Writers {
  /** Those that git took as far as the hook. */
  pushes = [];
  isStopped = false;
  newest = Object.fromEntries(PINS.map((pin) => [pin, 4]));

  constructor(host, seed) {
    Object.assign(this, { host, seed });
  }

  async found() {
    const tags = Object.fromEntries(PINS.map((pin) => [pin, tagOf(pin, 0)]));
    const commit = this.host.commit(PEOPLE[0], [], tags, { secondsAgo: WEEK });
    this.founding = await this.host.push(PEOPLE[0], [commit]);
  }

  race() {
    const write = async (writer) => {
      const random = seeded(this.seed, writer.name);
      while (!this.isStopped) {
        await this.push(writer, writer.isBot ? this.botSteps(writer, random) : this.personSteps(writer, random));
        await sleep(random.below(writer.isBot ? 250 : 1200));
      }
    };
    return Promise.all([...BOTS, ...PEOPLE].map(write));
  }

  /** Every bot now sees one last release of each image. Whether git comes to hold them all. */
  async converge(seconds) {
    const wanted = PINS.map((pin) => [pin, tagOf(pin, ++this.newest[pin])]);
    const missing = () => wanted.filter(([pin, tag]) => this.host.tip().tags[pin] !== tag);
    const end = Date.now() + seconds * 1000;
    const write = async (bot) => {
      for (; missing().length > 0 && Date.now() < end; await sleep(200)) {
        await this.push(bot, [this.host.commit(bot, [this.host.tip()], Object.fromEntries(missing().slice(0, 2)))]);
      }
    };
    await Promise.all(BOTS.map(write));
    return missing().length === 0;
  }

  async push(writer, steps) {
    const push = await this.host.push(writer, steps);
    if (push.outcome !== "stale") this.pushes.push(push);
    if (push.outcome === "undecided") await sleep(200);
  }

  botSteps(bot, random) {
    const steps = [];
    for (let left = random.percent(12) ? 2 + random.below(2) : 1; left > 0; left--) {
      const parent = steps.at(-1) ?? this.host.tip();
      const changes = {};
      for (const pin of random.shuffled(PINS).slice(0, random.percent(20) ? 2 : 1)) {
        const seen = tagOf(pin, this.newest[pin] - random.below(bot.lag + 1));
        changes[pin] = seen === parent.tags[pin] || random.percent(25) ? tagOf(pin, ++this.newest[pin]) : seen;
      }
      steps.push(this.host.commit(bot, [parent], changes));
    }
    return steps;
  }

  personSteps(person, random) {
    const [tip, pin, declared] = [this.host.tip(), random.pick(PINS), random.percent(70)];
    const isMerge = random.percent(25) && tip.parent;
    const fork = isMerge ? tip.parent : tip;
    const recent = [0, 1, 2, 3].map((back) => tagOf(pin, this.newest[pin] - back));
    const changes = { [pin]: random.pick(recent.filter((tag) => tag !== tip.tags[pin] && tag !== fork.tags[pin])) };
    const commit = this.host.commit(person, [fork], changes, { declared });
    if (!isMerge) return [commit];
    // A merge is declared by the commit that it brings in.
    return [Object.assign(this.host.commit(person, [tip, commit], changes), { declared })];
  }
}
