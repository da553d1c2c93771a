import { describe, expect, test } from "vitest";
import { declarationInOptions, rollbackMessageOf } from "../../../service/core/ledger/declaration.ts";
import { declarationAlong } from "../../../service/core/ledger/declared-path.ts";

const author = { name: "operator", email: "operator@example.test" };
const read = (message, parents = ["a"]) => rollbackMessageOf({ message, author, parents });
const ID = "0123456789abcdef0123456789abcdef01234567";

describe("a subject", () => {
  const kindOf = (subject, parents) => ({ true: "leads", false: "mentions" })[read(subject, parents)?.subject?.leads];

  test.each([
    "revert",
    'Revert "Update web"',
    "Reverted the test image (#20)",
    "REVERTING to 1.2",
    "fix: downgrade minio",
    "Downgrading web",
    "fix(talos)!: rollback to 1.9",
    "[prod] chore(web): Roll-back",
    "revert(prod): web to 1.1.0",
    "chore(deps): roll back dependency web to 1.1",
    "Rolled back to 0.50.1",
    "roll web and api back",
    "Roll update-service back",
  ])("%j starts with the word", (subject) => expect(kindOf(subject)).toBe("leads"));

  test.each([
    "OPS-14 - Revert netbox to 5.0.9",
    "deploy web: make the rollback button blue",
    "V0.65.11 revert",
    "Temporarily rolling web back",
    "rollback-api: update to 1.2.0",
    "chore(revert): bump",
    "[rollback] bump",
    "drop revert_tool",
  ])("%j only has it", (subject) => expect(kindOf(subject)).toBe("mentions"));

  test.each([
    "Update images",
    "Upgrade web\n\nWe may have to revert or roll back.",
    "roll out the new back end",
    "rolling update, and add back the probe",
    "roll the back-end",
    "scroll back to the top",
    "bump the reverter",
    "Rollback: N/A",
    "Merged in rollback-tool (pull request #3)",
    "Merge branch 'revert-web' into main",
    "Merge pull request #12 from acme/revert-11-web",
  ])("%j says nothing", (subject) => expect(read(subject)).toBeUndefined());

  test.each([
    ["Merge pull request 'Revert web' (#3) from back into main", undefined],
    ["Merge remote-tracking branch 'origin/rollback'", undefined],
    ["Merged in revert-web (pull request #3)", undefined],
    ["Merged PR 3: Roll back web", undefined],
    ["Roll back web (#3)", "leads"],
  ])("of the merge %j", (subject, kind) => expect(kindOf(subject, ["a", "b"])).toBe(kind));
});

describe("a reason", () => {
  const placeholders = "n/a|N/A.|NA|None|no|false|-|--|TBD|todo|<reason>|<why?>|_none_|N/A - no schema change";
  test.each([
    ...placeholders.split("|"),
    "none (config only)",
    "No, forward only",
    "`<reason>`.",
    "[reason]",
    "not needed",
    "<!-- say how",
    " ",
  ])("%j is a placeholder", (text) => {
    expect(read(`Update\n\nRollback: ${text}\r\n`)).toBeUndefined();
    expect(declarationInOptions([`rollback=${text}`])).toBeUndefined();
  });

  test.each([
    "no metrics",
    "none of the pods start",
    "nap",
    "- it leaks",
    "no-op deploy",
    "leak, no fix",
    "#12",
    "<2.0 works",
    "崩溃",
    "🔥",
  ])("%j is real", (text) => {
    expect(read(`Update\r\n\r\nRollback: n/a\r\n  ROLLBACK: ${text}\r\n`)).toEqual({ reason: text, reverts: [] });
    expect(declarationInOptions(["rollback=-", `rollback=${text}`])).toBe(text);
  });
});

test.each([
  [`revert ${ID}\n\nrevert Update web`, [ID]],
  [`Revert ${ID.slice(0, 10)} (#4)`, [ID.slice(0, 10)]],
  [`Release notes\n\n* This reverts commit ${ID}.\n* This reverts commit ${ID}.`, [ID]],
  [`revert ${ID.slice(0, 7)} and the config`, []],
])("%j names the commits %j", (message, ids) => expect(read(message).reverts).toEqual(ids));

describe("a merge's change", () => {
  const pin = (tag) => (tag === "none" ? undefined : { tag, digest: "" });
  const change = (text, rest) => ({ before: pin(text.split(">")[0]), after: pin(text.split(">")[1]), ...rest });
  const line = (text) => change(text, { declared: text });
  const subject = (text) => change(text, { subjects: [{ text }] });

  test.each([
    ["one commit made it", "3>1", [line("3>1")], { declared: "3>1" }],
    ["several did, in any order", "3>1", [line("2>1"), line("3>2")], { declared: "2>1" }],
    ["one of them has only a subject", "3>1", [line("3>2"), subject("2>1")], { subjects: [{ text: "2>1" }] }],
    ["a line is there too", "3>1", [subject("3>1"), line("3>2"), line("2>1")], { declared: "2>1" }],
    ["the pin was deleted on the way", "3>1", [line("3>none"), line("none>1")], { declared: "none>1" }],
    ["the branch has moved on", "4>1", [line("3>1")], undefined],
    ["another commit went further", "3>1", [line("3>2")], undefined],
    ["they go round, and the pin only moves", "3>3", [line("3>2"), line("2>3")], { declared: "2>3" }],
    ["they go round", "3>1", [line("3>2"), line("2>3")], undefined],
  ])("when %s", (_, net, declared, expected) => expect(declarationAlong(change(net), declared)).toEqual(expected));
});
