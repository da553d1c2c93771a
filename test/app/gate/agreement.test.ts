import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { Ledgers } from "../../../service/app/history/ledgers.ts";
import { withRepository } from "../../../service/cli/local/local-repository.ts";
import { historyOf } from "../../../service/core/ledger/ledger.ts";
import { pinStatuses } from "../../../service/core/pin-state/status.ts";
import { defaultPolicy } from "../../../service/core/policy-file/schema.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { LedgerStore } from "../../../service/infra/store/ledger-store.ts";
import { highwater } from "../../support/process.ts";
import { cart, DECLARED, EAST, manifest, OPERATOR, Repo, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const APPS = ["cart", "search"];
const KINDS = ["set", "set", "set", "set", "set", "set", "declared", "merge", "declared merge", "move", "delete"];
/** In warn mode everything lands, as `replay` assumes. The waits outlast the test, so the clocks cannot disagree. */
const POLICY = "mode: warn\nwindow: 1h\nflap: 1h\n";

const details = fc.record({
  app: fc.constantFrom(...APPS),
  who: fc.constantFrom(EAST, WEST, EAST, WEST, OPERATOR),
  tag: fc.constantFrom("1.0.0", "1.1.0", "1.2.0", "2.0.0", "9f3c2ab", "c41d7e0", "latest"),
});
/** Every history has every kind of change. */
const histories = fc
  .tuple(fc.shuffledSubarray(KINDS, { minLength: KINDS.length }), fc.array(details, { minLength: KINDS.length }))
  .map(([kinds, rest]) => kinds.map((kind, index) => ({ kind, ...rest[index] })));

let service: Service;
beforeAll(async () => {
  service = await Service.start();
});

/** Makes one change on main. For a merge, gives what `check` said of it beforehand. */
async function act(repo, apps, { kind, app, who, tag }, index) {
  const state = apps[app];
  const options = kind.startsWith("declared") ? DECLARED : {};
  const left = (kind === "move" || kind === "delete") && state.tag ? { [state.path]: null } : {};
  if (kind === "move") state.path = `moved-${index}/${app}.yaml`;
  state.tag = kind === "delete" ? undefined : tag;
  const files = { ...left, ...(state.tag ? { [state.path]: manifest({ [app]: tag }, app) } : {}) };
  if (!kind.endsWith("merge")) return void (await repo.commit(who, files, options));
  await repo.git(["checkout", "-q", "-B", "topic"]);
  await repo.commit(who, files, options);
  await repo.git(["checkout", "-q", "main"]);
  await repo.commit(OPERATOR, { "notes.txt": `${index}\n` });
  const trial = await check(repo, "topic");
  await repo.git(["merge", "-q", "--no-ff", "-m", "Merge topic", "topic"], who);
  return trial;
}

async function check(repo, head) {
  const base = head === "topic" ? "main" : "origin/main";
  return JSON.parse((await highwater(["check", base, head, "-C", repo.work, "--format", "json"])).stdout).findings;
}

const summary = ({ rule, level, file, line, from, to }) => `[${rule}] ${file}:${line} ${from} -> ${to} ${level}`;

function toldBy(hookOutput) {
  const lines = hookOutput.matchAll(/(\[\w+\] \S+) +\S+ +(\S+ -> \S+) +\(commit .*, (warning|allowed)\)/g);
  return [...lines].map(([, place, change, note]) => `${place} ${change} ${note === "warning" ? "warn" : "allow"}`);
}

/** All but the times, which git knows only to the second. */
function contentOf(ledger) {
  const pins = ledger
    .latestEvents()
    .map((last) =>
      historyOf(last).map(({ step, pin, deleted, declared }) => [
        step.commit,
        step.writer.name,
        pin,
        deleted,
        declared,
      ]),
    );
  const floors = pinStatuses(ledger, defaultPolicy, Date.now()).map(({ floors, holds }) => [
    floors.map(({ pin }) => pin.tag).sort(),
    holds.map(({ value }) => value),
  ]);
  return { tip: ledger.tip, length: ledger.length, pins, floors };
}

async function storedLedger(name) {
  const database = await openDatabase({ data: service.data });
  try {
    return await new Ledgers(new LedgerStore(database, name)).get("main");
  } finally {
    await database.destroy();
  }
}

test.each(fc.sample(histories, { seed: 20, numRuns: 2 }).map((history, index) => [`history-${index}`, history]))(
  "the hook, check and replay agree on %s, and its ledger is the same however it was built",
  async (name, history) => {
    const apps = Object.fromEntries(APPS.map((app) => [app, { path: `${app}.yaml`, tag: "1.2.0" }]));
    const first = Object.fromEntries(APPS.map((app) => [`${app}.yaml`, manifest({ [app]: "1.2.0" }, app)]));
    const repo = await Repo.guarded(service, first, { policy: POLICY, install: ["--name", name] });
    const told = [];
    for (const [index, change] of history.entries()) {
      const checked = (await act(repo, apps, change, index)) ?? (await check(repo, "main"));
      const said = toldBy(await repo.pushPasses(change.who));
      expect(checked.map(summary), JSON.stringify(change)).toEqual(said);
      told.push(...said);
    }
    expect(told.length).toBeGreaterThan(2);
    const { stdout } = await highwater(["replay", "-C", repo.bare, "--format", "jsonl"]);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => summary(JSON.parse(line))),
    ).toEqual(told);

    // A push counts as landed once the next one shows it.
    const tip = await repo.git(["rev-parse", "HEAD"]);
    await repo.accepts(OPERATOR, { "notes.txt": "done\n" });
    const stored = await storedLedger(name);
    const fromScratch = await withRepository(repo.bare, (local) =>
      local.ledgerOf(tip, { final: true, customPins: [] }),
    );
    expect(stored.last.step.seen).toBe(true);
    expect(contentOf(stored.fork(stored.positionOf(tip)))).toEqual(contentOf(fromScratch));
  },
  120_000,
);

test("they agree that a bot may copy main's policy to a release branch, and no other", async () => {
  const policy = (extra = "") => ({ ".highwater.yaml": `branches: [main, release/*]\n${extra}` });
  const repo = await Repo.guarded(service, { ...cart("1.2.0"), ...policy() });
  await repo.pushPasses(OPERATOR, ["HEAD:refs/heads/release/1"]);
  await repo.accepts(OPERATOR, policy("window: 1m\n"));
  const rulesOfCheck = async (base, ...args) => {
    const { stdout } = await highwater(["check", base, "HEAD", "-C", repo.work, "--format", "json", ...args]);
    return JSON.parse(stdout).findings.map(({ rule }) => rule);
  };

  await repo.git(["checkout", "-q", "-b", "work", "origin/release/1"]);
  await repo.git(["merge", "-q", "--no-ff", "-m", "Merge main", "origin/main"], EAST);
  const release = await repo.git(["rev-parse", "origin/release/1"]);
  expect(await rulesOfCheck("origin/release/1")).toEqual([]);
  expect(await rulesOfCheck("origin/release/1", "--merge")).toEqual([]);
  expect(await rulesOfCheck("origin/release/1", "--default-branch", release)).toEqual(["policy"]);
  // A mistyped name is an error even where no commit edits the policy.
  const mistyped = await highwater(["check", "HEAD", "HEAD", "-C", repo.work, "--default-branch", "mian"]);
  expect(mistyped).toMatchObject({ status: 2, stdout: expect.stringContaining("mian") });
  await repo.pushPasses(EAST, ["HEAD:release/1"]);
  expect(await highwater(["replay", "release/1", "-C", repo.bare, "--format", "jsonl"])).toMatchObject({
    status: 0,
    stdout: "",
  });

  // The branch that is checked out is not thereby the default one.
  await repo.commit(EAST, policy("mode: warn\n"));
  expect(await rulesOfCheck("origin/release/1")).toEqual(["policy"]);
  await repo.pushFails("policy", EAST, ["HEAD:release/1"]);

  // On main itself, an earlier policy is no copy, whether the base is named or not.
  await repo.commit(EAST, policy());
  for (const base of ["origin/main", "HEAD~"]) expect(await rulesOfCheck(base)).toEqual(["policy"]);
  await repo.pushFails("policy", EAST);
});
