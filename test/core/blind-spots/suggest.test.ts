import { expect, test } from "vitest";
import { mergeSpots } from "../../../service/core/blind-spots/coverage.ts";
import { globsFor } from "../../../service/core/blind-spots/path-globs.ts";
import { entryLines, suggestEntries } from "../../../service/core/blind-spots/suggest.ts";
import { coverageSentences } from "../../../service/core/blind-spots/text.ts";
import { unseenChanges } from "../../../service/core/blind-spots/unseen.ts";
import { printable } from "../../../service/core/format/text.ts";
import { readPins } from "../../../service/core/pins/files/read.ts";
import { matchesGlobs } from "../../../service/core/policy/glob.ts";
import { policyOf } from "../../support/policy.ts";

test.each([
  ["a.yaml", "app:\n  build: %\n  size: 3\n", "app.build"],
  ["a.json", '{\n\t"app": {"build": "%"}\n}\n', "app.build"],
  ["a.yaml", "kind: A\n---\ntools:\n- name: jq\n  version: %\n", "tools.*.version"],
  ["a.yaml", "env:\n- {name: WEB, value: '%'}\n- {name: MODE, value: fast}\n", "env.WEB.value"],
  ["a.yaml", "labels:\n  example.test/shipped: %\n", "labels.example.test/shipped"],
  ["a.yaml", "args:\n- --fast\n- --web=%\n", undefined],
  ["a.yaml", "script: |\n  set -e\n  fetch web %\n", undefined],
  ["list.txt", "# ours\r\nship acme/api %\r\n", undefined],
  ["requirements.txt", "web==% \\\n  --hash=x\n", undefined],
  ["a.yaml", "- uses: acme/login@9f2c1ab # %\n", undefined],
  ["VERSION", "%\n", undefined],
  ["list.txt", "% web\nplain words\n", undefined],
  ["a.sh", "curl 'https://example.test/v9.9/(tool)/%/tool-%.tgz'\n", undefined],
  ["we'ird\n[a]{b,c}*(x).txt", "s\u001b[2J\u202e'é: # %\n", undefined],
])("the entry for %j, %j, can be pasted and pins only that value", (file, template, key) => {
  const [before, after] = ["1.2.0", "1.3.0"].map((version) => template.replaceAll("%", version));
  const [entry] = suggestEntries(file, after, unseenChanges(policyOf("{}"), { changes: [] }, file, before, after));
  expect(entry.key).toBe(key);
  const { pins } = policyOf(["pins:", ...entryLines(entry).map(printable)].join("\n"));
  expect(matchesGlobs(pins[0].paths, "path", file)).toBe(true);
  expect(readPins(file, before, pins).pins.map(({ tag }) => tag)).toEqual(["1.2.0"]);
});

test.each([
  ["b/x.txt a/x.txt", "a/x.txt b/x.txt"],
  ["t/p/a t/p/b t/q/a t/q/b", "t"],
  ["e/o/a.env e/o/b.env e/o/c.env e/o/d.env", "e/o/*.env"],
  ["a/1/v.yaml a/2/v.yaml a/3/x/v.yaml b/v.yaml VERSION", "VERSION a/**/v.yaml b/v.yaml"],
])("the files %s get the paths %s", (files, globs) => {
  expect(globsFor(files.split(" ")).join(" ")).toBe(globs);
});

test("places with one key become one spot, and the most frequent comes first", () => {
  const spot = (file, key, count) => ({ count, files: [file], example: { file }, entry: { paths: [file], key } });
  expect(mergeSpots([spot("a", "x", 2), spot("b", "y", 4), spot("c", "x", 3)])).toMatchObject([
    { count: 5, example: { file: "c" }, entry: { paths: ["a", "c"], key: "x" } },
    { count: 4 },
  ]);
});

test.each([
  [{}, /^Found no change of a version, so cannot tell/],
  [{ guarded: 3, unguarded: 1 }, /guards 75% of automation's 4 version changes\. It does not see the other 1\.$/],
  [{ guarded: 4, warned: 1 }, /For 25% of the guarded ones it only warns/],
  [{ guarded: 1, isPartial: true }, /in the latest 5,000 commits/],
  [{ unguarded: 2, isOfAllWriters: true }, /^No writer .* automation\. The gate guards 0% of all writers' 2/],
  [{ guarded: 1, unread: 2 }, /Not looked at: 2 edits/],
])("the share of %j is put in words", (counts, words) => {
  const coverage = { commits: 5000, guarded: 0, warned: 0, unguarded: 0, unread: 0, ...counts };
  expect(coverageSentences(coverage).join(" ")).toMatch(words);
});
