import fc from "fast-check";
import { expect, test } from "vitest";
import { planBatch } from "../../../service/app/autocommit/plan.ts";
import { netUpdates } from "../../../service/app/autocommit/updates.ts";
import { ledgerToJudge } from "../../../service/app/gate/excerpt-state.ts";
import { prepareJudge } from "../../../service/app/gate/prepare-judge.ts";
import { Excerpt } from "../../../service/app/history/excerpt.ts";
import { Ledgers } from "../../../service/app/history/ledgers.ts";
import { MAX_LAG } from "../../../service/app/history/topic-index.ts";
import { finish } from "../../../service/core/work.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { LedgerStore } from "../../../service/infra/store/ledger-store.ts";
import { SEEDED } from "../../support/fuzz.ts";
import { afterFile } from "../../support/process.ts";
import { BOT, PERSON, RIVAL, Story } from "../../support/story.ts";

const database = await openDatabase({ database: "sqlite::memory:" });
afterFile(() => database.destroy());
let repositories = 0;

/** Two have one name, so that each can take over the other's place. */
const APPS = ["cart", "cart too", "search", "mail"];
const FILES = ["a.yaml", "b.yaml", "c.yaml", "d.yaml", "e.yaml"];
const app = fc.constantFrom(...APPS);
const file = fc.constantFrom(...FILES);
const tag = fc.constantFrom("1.0.0", "1.1.0", "1.2.0", "1.3.0", "2.0.0", "abc1234", "bcd2345");
const marker = fc.constantFrom(undefined, "one", "two");
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));

/** An edit sets these fields of an app's pin, or of an ImagePolicy. With no file, it is deleted. */
const edit = weighted(
  [10, fc.record({ app, tag })],
  [2, fc.record({ app, file })],
  [2, fc.record({ app, file, tag })],
  [1, fc.record({ app, file: fc.constant(undefined) })],
  [1, fc.record({ app, marker })],
  [2, fc.record({ selector: fc.constantFrom("one", "two"), range: fc.constantFrom("<1.2.0", "<2.0.0", "*") })],
);
const move = fc.record({
  kind: weighted(
    [12, fc.constant("push")],
    [3, fc.constant("retry")],
    [2, fc.constant("index")],
    ...["unrecorded", "branch", "force", "unseen force"].map((kind) => [1, fc.constant(kind)]),
  ),
  commits: fc.array(fc.array(edit, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 2 }),
  writer: fc.constantFrom(BOT, RIVAL, BOT, RIVAL, PERSON),
  declared: fc.constantFrom(undefined, undefined, undefined, "it crashes"),
  wait: fc.constantFrom("1s", "1s", "20s", "3m", "2h"),
  landsAnyway: fc.boolean(),
  back: fc.nat(8),
});
const policy = fc.constantFrom(
  "",
  "window: 5m\nwindowScope: file\n",
  "window: 30s\nwindowScope: branch\n",
  "throttle: 10s\n",
  "allowAfter: 15s\nwindow: 0s\n",
);

const START = {
  pins: Object.fromEntries(APPS.map((name, n) => [name, { file: FILES[n % 3], tag: "1.1.0", marker: "one" }])),
  ranges: { one: "*", two: "<2.0.0" },
};

function edited({ pins, ranges }, edits) {
  const next = { pins: { ...pins }, ranges: { ...ranges } };
  for (const { app, selector, range, ...fields } of edits) {
    if (app) next.pins[app] = { ...next.pins[app], ...fields };
    else next.ranges[selector] = range;
  }
  return next;
}

function filesOf({ pins, ranges }) {
  const line = ([app, { tag, marker }]) => {
    const [name] = app.split(" ");
    return `${name}:\n  image: shop/${name}:${tag}${marker ? ` # {"$imagepolicy": "apps:${marker}"}` : ""}\n`;
  };
  const text = (path) => Object.entries(pins).flatMap((pin) => (pin[1].file === path ? line(pin) : []));
  const selectors = Object.entries(ranges).map(
    ([name, range]) =>
      `apiVersion: image.toolkit.fluxcd.io/v1\nkind: ImagePolicy\nmetadata: {name: ${name}}\n` +
      `spec: {policy: {semver: {range: "${range}"}}}\n`,
  );
  const manifests = FILES.map((path) => [path, text(path).join("---\n") || null]);
  return { ...Object.fromEntries(manifests), "selectors.yaml": selectors.join("---\n") };
}

/** Heavy enough that the index is extended after it. */
const BALLAST = Array.from({ length: MAX_LAG }, () => ({ file: "ballast.yaml", name: "ballast", policies: [] }));

/** One repository, in which each push is judged both by the whole ledger and by an excerpt. */
class Twin {
  store = new LedgerStore(database, `repository-${repositories++}`);
  ledgers = new Ledgers(this.store);
  branch = "main";
  /** What the files hold at each position of the ledger. */
  trees = [];
  commits = 0;

  constructor(policyText, tally) {
    this.story = new Story(policyText);
    this.tally = tally;
  }

  stepTo(from, to, writer, declared) {
    const [before, after] = [from ? filesOf(from) : {}, filesOf(to)];
    this.story.files = before;
    const changed = Object.entries(after).filter(([path, text]) => text !== (before[path] ?? null));
    return { ...this.story.step(writer, Object.fromEntries(changed), declared), commit: `commit-${this.commits++}` };
  }

  async land(steps, trees) {
    await this.ledgers.append(this.branch, await this.ledgers.get(this.branch), { steps });
    this.trees.push(...trees);
    await this.ledgers.indexTopics();
  }

  index() {
    const tree = this.trees.at(-1);
    return this.land([{ ...this.stepTo(tree, tree, PERSON), imagePolicies: BALLAST }], [tree]);
  }

  async play({ kind, commits, writer, declared, wait, landsAnyway, back }) {
    this.story.wait(wait);
    const position = Math.max(1, this.trees.length - back);
    const [tree, earlier] = [this.trees.at(-1), this.trees[position - 1]];
    if (kind === "index") return this.index();
    if (kind === "unrecorded") return void this.trees.splice(-1, 1, edited(tree, commits[0]));
    if (kind === "branch") {
      const origin = { branch: this.branch, position };
      [this.branch, this.trees] = [`release-${this.commits++}`, this.trees.slice(0, position)];
      await this.ledgers.append(this.branch, undefined, { origin, steps: [] });
      return this.ledgers.indexTopics();
    }
    if (kind.endsWith("force")) {
      const facts = kind === "force" ? {} : { seen: undefined, found: this.story.now };
      // Most histories go on without an unseen one, since it ends the use of excerpts.
      if (kind === "force" || back === 3)
        await this.land([{ ...this.stepTo(tree, earlier, writer), forced: true, ...facts }], [earlier]);
      return;
    }
    if (kind === "push" || !this.refused) return this.push({ commits, writer, declared }, landsAnyway);
    return this.push(this.refused, false);
  }

  async push(attempt, landsAnyway) {
    const { policy, now, refusedSince } = this.story;
    const trees = [this.trees.at(-1)];
    for (const edits of attempt.commits) trees.push(edited(trees.at(-1), edits));
    const steps = trees.slice(1).map((tree, n) => this.stepTo(trees[n], tree, attempt.writer, attempt.declared));
    const sources = { refusedSince: async () => ({ known: true, value: refusedSince }) };
    const outcomeBy = async (ledger) => {
      const target = { ledger, policy, sources };
      const queued = { id: "", way: "salvage", base: ledger.tip, writer: attempt.writer, time: now };
      return {
        ...finish((await prepareJudge(target, steps)).judgingPush(structuredClone(steps))),
        salvage: await planBatch(
          target,
          { attribution: async () => undefined },
          [{ ...queued, updates: netUpdates(steps).map(({ update }) => update) }],
          now,
        ),
      };
    };

    const whole = await outcomeBy(await this.ledgers.get(this.branch));
    const excerpt = await Excerpt.open(this.store, 0, this.branch);
    const ledger = await ledgerToJudge(excerpt, policy, steps, now);
    if (ledger) {
      expect(await outcomeBy(ledger)).toEqual(whole);
      for (const { rule, level } of whole.findings) this.tally.add(`${rule} ${level}`);
      if (whole.findings.some(({ message }) => /keeps its floor/.test(message))) this.tally.add("takeover");
      if (whole.steps.some(({ changes }) => changes.some(({ waited }) => waited))) this.tally.add("waited");
    }
    for (const key of whole.waitKeys) if (!refusedSince.has(key)) refusedSince.set(key, now);
    const isRefused = whole.findings.some(({ level }) => level === "refuse");
    if (isRefused && !landsAnyway) this.refused = attempt;
    else await this.land(whole.steps, trees.slice(1));
  }
}

test("an excerpt gives the findings, the stored steps and the salvage of the whole ledger", async () => {
  const tally = new Set();
  const history = fc.array(move, { minLength: 25, maxLength: 40 });
  const property = fc.asyncProperty(policy, history, async (policyText, moves) => {
    const twin = new Twin(policyText, tally);
    await twin.land([twin.stepTo(undefined, START, PERSON)], [START]);
    await twin.index();
    for (const it of moves) await twin.play(it);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 40, endOnFailure: true });
  const refusals = ["downgrade", "hold", "flap", "window", "throttle"].map((rule) => `${rule} refuse`);
  expect([...tally]).toEqual(expect.arrayContaining([...refusals, "downgrade allow", "waited", "takeover"]));
});
