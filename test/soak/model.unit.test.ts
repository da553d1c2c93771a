import { expect, test } from "vitest";
import { audit } from "./model/audit.mjs";
import { WAITS } from "./model/rules.mjs";
import { readOutput } from "./output.mjs";

const [person, bot, rival] = ["operator", "flux-east", "flux-west"].map((name) => ({ name, isBot: name[0] === "f" }));
const [A, B, C] = ["abc123f", "def456a", "fed789b"];
const LINE = "Update\n\nRollback: it crashes";
const MERGE = "Merge branch 'revert-cart'";
let made = 0;

function commit(parents, author, tags, message = "Update") {
  const changes = typeof tags === "string" ? { cart: tags } : tags;
  return { id: (0xa000000 + made++).toString(16), parents, author, message, tags: { ...parents[0]?.tags, ...changes } };
}

/** Commits in a row, each given as `[author, tags, message]`. */
const onto = (parent, ...rows) => rows.reduce((tip, row) => commit(tip ? [tip] : [], ...row), parent);
const story = (...rows) => onto(undefined, ...rows);
const by = (author, ...tags) => tags.map((tag) => [author, tag]);

// Each push takes 100 ms.
function push(base, tip, start, rest) {
  return { writer: tip.author, base, tip, start, end: start + 100, rules: [], warnings: ["hold", "flap"], ...rest };
}

/** The model's complaints about a push of `tip`, after each commit up to `base` has landed at time 0. */
function blame(base, tip, start, rest) {
  const landed = [];
  for (let it = base; it; it = it.parents[0]) landed.unshift(push(it.parents[0], it, 0, { outcome: "landed" }));
  const { problems } = audit(landed, [push(base, tip, start, { outcome: "overtaken", ...rest })]);
  return problems.filter((problem) => problem.includes(tip.id));
}

const broken = (base, tip, rest) => blame(base, tip, 200, rest).map((problem) => /\[(\w+)\]/.exec(problem)[1]);

test.each([
  ["window", [...by(person, "1.0.0"), [bot, "1.1.0"]], "1.2.0"],
  ["flap", by(person, A, B), A],
  ["hold", [...by(person, "1.1.0"), [person, "1.0.0", LINE]], "1.1.0"],
  ["hold", [...by(person, A, B), [person, A, LINE]], B],
])("the model blames the gate over %s only where the clock leaves no doubt", (rule, rows, tag) => {
  const base = story(...rows);
  const kinds = (gap, rest) => blame(base, onto(base, [rival, tag]), gap, rest).map((it) => it.split(":")[0]);
  const gaps = [-101, -100, 99, 100].map((offset) => WAITS[rule] + offset);
  expect(gaps.map((gap) => kinds(gap))).toEqual([["forbidden"], [], [], []]);
  expect(gaps.map((gap) => kinds(gap, { outcome: "refused", rules: [rule] }))).toEqual([[], [], [], ["unjustified"]]);
});

const UNKNOWN = "This reverts commit 0123456789abcdef.";

test.each([
  ["Roll web back", true, true],
  ["fix(web): DOWNGRADED", true, true],
  ["[prod] Reverting", true, true],
  ["revert: the checkout", true, true],
  ["Fix the rollback button", true, false],
  ["Update\n\nrevert", false, false],
  [LINE, true, true],
  ["Update\n\nRollback: N/A", false, false],
  [`Update\n\n${UNKNOWN}`, false, false],
  [`Revert "Update"\n\n${UNKNOWN}`, true, true],
])("%j declares for a person: %s, and for automation: %s", (message, ...expected) => {
  const base = story([person, "1.1.0"]);
  const passes = (author) => broken(base, onto(base, [author, "1.0.0", message])).length === 0;
  expect([person, bot].map(passes)).toEqual(expected);
});

test.each(["revert ID", 'Revert "Update"\n\nThis reverts commit ID.'])("%j covers only that commit's pins", (text) => {
  const base = story([person, { cart: "1.0.0", mail: "1.1.0" }], [person, "1.1.0"]);
  const reverting = (tags) => broken(base, onto(base, [person, tags, text.replace("ID", base.id)]));
  expect([reverting("1.0.0"), reverting({ mail: "1.0.0" })]).toEqual([[], ["downgrade"]]);
});

const HELD = [...by(person, "1.1.0"), [person, "1.0.0", LINE]];
const PASSED_HOLD = [...HELD, [bot, "1.2.0"], [bot, "1.1.0", LINE], [bot, "1.3.0"]];

test.each([
  ["a person's subject sets a hold", [...by(person, "1.1.0"), [person, "1.0.0", "Revert"]], ["1.1.0"], ["hold"]],
  ["automation's subject sets no hold", [...by(person, "1.1.0"), [bot, "1.0.0", "Revert"]], ["1.1.0"], []],
  ["automation's subject lowers the floor", [...by(person, "1.1.0"), [bot, "1.0.0", "Revert"]], ["1.0.1"], []],
  ["a subject covers no upgrade", [...by(person, "1.0.0"), [rival, "1.1.0"]], ["1.2.0", "Revert"], ["window"]],
  ["a subject covers latest to below the floor", by(person, "1.1.0", "latest"), ["1.0.0", "Revert"], []],
  ["a line holds what it left for a new hash", [...by(person, A, B, A), [bot, C, LINE]], [A], ["flap", "hold"]],
  ["a subject does not", [...by(person, A), [person, B, "Revert"]], [A], ["flap"]],
  ["a line does not take automation up to a held tag", HELD, ["1.1.0", LINE], ["hold"]],
  ["a line takes it down to one", [...HELD, [bot, "1.2.0"]], ["1.1.0", LINE], []],
  ["which leaves the hold in force", PASSED_HOLD, ["1.1.0", "Revert"], ["hold"]],
  ["a person ends a hold", [...HELD, ...by(person, "1.1.0", "1.2.0")], ["1.1.0", "Revert"], []],
  ["latest unpins a version", by(person, "1.0.0"), ["latest"], ["unpin"]],
  ["latest unpins a hash", by(person, A), ["latest"], ["unpin"]],
  ["null unpins", by(person, "latest"), ["null"], ["unpin"]],
  ["an empty file unpins", by(person, A), [""], ["unpin"]],
  ["one writer may come back from a preview", by(bot, "1.0.0", A), ["1.0.0"], []],
  ["but not a third time", by(bot, "1.0.0", A, "1.0.0", A, "1.0.0", A), ["1.0.0"], ["flap"]],
  ["leaving latest is no flap", by(person, A, "latest"), [A], []],
])("%s", (_name, rows, last, rules) => {
  const base = story(...rows);
  expect(broken(base, onto(base, [bot, ...last]))).toEqual(rules);
});

// The branch has gone from 1.3.0 to 1.4.0. Each row is a side's commits from 1.3.0, where "!" declares.
test.each([
  ["1.4.0 1.2.0!", []],
  ["1.4.0 1.2.0! 1.1.0!", []],
  ["1.2.0!", ["downgrade"]],
  ["1.4.0 1.2.0! 1.1.0", ["downgrade"]],
  ["1.4.0 1.2.0 1.1.0!", ["downgrade"]],
  ["1.2.0", ["downgrade"]],
])("a merge or force push of %s breaks %j", (text, rules) => {
  const base = story(...by(person, "1.3.0", "1.4.0"));
  const rows = text.split(" ").map((word) => [person, word.replace("!", ""), word.endsWith("!") ? LINE : "Update"]);
  const side = onto(base.parents[0], ...rows);
  const merge = (message) => commit([base, side], person, side.tags, message);
  expect([broken(base, side), broken(base, merge(MERGE))]).toEqual([rules, rules]);
  expect(broken(base, side, { option: "rollback=it crashes" })).toEqual([]);
  expect(broken(base, merge(`${MERGE}\n\nRollback: it crashes`))).toEqual([]);
});

test("a force push is one step, by its tip's author", () => {
  const base = story(...by(person, "1.0.0", "1.1.0"));
  expect(broken(base, onto(base.parents[0], [bot, "0.1.0"], [person, "latest"]))).toEqual([]);
  expect(broken(base, onto(base.parents[0], [bot, "latest"]), { writer: person })).toEqual(["unpin"]);
});

test("a restore lowers no floor, and the commits that it lost may come back", () => {
  const backup = story(...by(person, "1.0.0"));
  const lost = onto(backup, [bot, "1.1.0"], [bot, "1.2.0"]);
  const landed = [
    push(undefined, backup, 0),
    push(backup, lost, 0),
    push(lost, backup, 0, { era: 1, isUnwritten: true }),
  ];
  const problemsOf = (tip, rest) => audit(landed, [push(backup, tip, 200, { era: 1, ...rest })]).problems;
  expect(problemsOf(onto(backup, [bot, "1.1.0"]))).toEqual([expect.stringContaining("[downgrade]")]);
  expect(problemsOf(lost, { isUnwritten: true })).toEqual([]);
  expect(problemsOf(lost, { isUnwritten: true, rules: ["downgrade"] })).toEqual([expect.stringMatching(/^unjust/)]);
});

test("a person who ends a hold must be warned", () => {
  const base = story(...HELD);
  expect(blame(base, onto(base, [person, "1.1.0"]), 200, { warnings: [] })).toEqual([expect.stringMatching(/^silent/)]);
});

test("warnings and allowed findings in a refused push are no refusals", () => {
  const finding = (rule, end) => `remote:   [${rule}] cart.yaml:7  cart  1 -> 2  (commit 7bb5f48, flux${end})     `;
  const findings = [finding("window", ""), finding("flap", ", warning"), finding("downgrade", ", allowed")];
  const text = ["remote: highwater: refused refs/heads/main", ...findings].join("\n");
  expect(readOutput({ ok: false, text })).toMatchObject({ outcome: "refused", rules: ["window"], warnings: ["flap"] });
});
