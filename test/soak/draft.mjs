import { createHash } from "node:crypto";
import { changesBetween } from "./model/values.mjs";

const ORDERED = ["cart", "search", "billing", "mail", "login"];
export const PINS = [...ORDERED, "web", "worker", "reports"];
const MEMORY = 40;

export function tagOf(pin, release, isOrdered = ORDERED.includes(pin)) {
  if (isOrdered) return `1.${Math.floor(release / 12)}.${release % 12}`;
  return `c${createHash("sha1").update(`${pin} ${release}`).digest("hex").slice(0, 10)}f`;
}

/** One push in the making: the tip that its writer saw, the pin that it is about, and ways to choose values. */
export class Draft {
  constructor({ host, newest }, writer, random) {
    Object.assign(this, { host, newest, writer, random, base: host.tip() });
    /** The latest commits along first parents, newest first. */
    this.line = [this.base];
    while (this.line.length < MEMORY && this.line.at(-1).parents[0]) this.line.push(this.line.at(-1).parents[0]);
    // Holds and waits are short, so it takes a pin that has just changed to run into them.
    this.pin = random.pick(random.percent(40) ? this.pinsOf(this.base) : PINS) ?? PINS[0];
  }

  pinsOf(commit) {
    return Object.keys(changesBetween(commit.parents[0], commit));
  }

  /** One of the last few commits before the tip. */
  fork() {
    return this.line[1 + this.random.below(3)] ?? this.line.at(-1);
  }

  release(pin = this.pin) {
    return tagOf(pin, ++this.newest[pin]);
  }

  /** Mostly what the pin had last, or a recent release. Never one of `taken`, or the branch's value. */
  value(pin = this.pin, taken = []) {
    const isFree = (tag) => tag !== this.base.tags[pin] && !taken.includes(tag);
    const last = this.line.map(({ tags }) => tags[pin]).find(isFree);
    if (last && this.random.percent(55)) return last;
    const recent = [0, 1, 2, 3, 4].map((back) => tagOf(pin, this.newest[pin] - back)).filter(isFree);
    return this.random.percent(85) ? this.random.pick(recent) : this.release(pin);
  }

  /** The release before `from`, if there is one that is not `taken` or the branch's value. */
  below(from, taken) {
    let release = this.newest[this.pin];
    while (release > 0 && tagOf(this.pin, release) !== from) release--;
    const tag = release > 0 ? tagOf(this.pin, release - 1) : undefined;
    return [...taken, this.base.tags[this.pin]].includes(tag) ? undefined : tag;
  }

  commit(message, changes = { [this.pin]: this.value() }, parent = this.base, author = this.writer) {
    return this.host.commit(author, [parent], changes, message);
  }
}
