import { describe, expect, test } from "vitest";
import { versionEdits } from "../../../service/core/blind-spots/edited-lines.ts";
import { isWorthComparing, unseenChanges } from "../../../service/core/blind-spots/unseen.ts";
import { policyOf } from "../../support/policy.ts";

const [OLD_DIGEST, NEW_DIGEST] = ["a1", "b2"].map((pair) => `sha256:${pair.repeat(32)}`);
const [OLD_HASH, NEW_HASH] = ["c3", "d4"].map((pair) => pair.repeat(20));
const edits = (before, after) => versionEdits(before, after).map((it) => `${it.line} ${it.from.text} ${it.to.text}`);

describe("a changed value", () => {
  test.each([
    ["ship acme/api %", "2.1.0", "2.2.0"],
    ["%", "v1.9", "v1.10"],
    ["web: %", "v733", "v734"],
    ['  "build": "%",', "41", "42"],
    ["web = %", "9f2c1ab", "4e7d0c3"],
    ["web = %", "9f2c1ab", "1234567"],
    ["web: %", "main-9f2c1ab-1700000000", "main-4e7d0c3-1700000500"],
    ["web: %", "release-41", "release-42"],
    ["run ghcr.io/acme/web:% --fast", "41", "42"],
    ["run ghcr.io/acme/web:%", `1.0@${OLD_DIGEST}`, `1.0@${NEW_DIGEST}`],
    ["run ghcr.io/acme/web@%", OLD_DIGEST, NEW_DIGEST],
    ["- https://git.example/acme/web?ref=%", OLD_HASH, NEW_HASH],
    ["version: %", "4.0.1.2", "4.0.1.3"],
    ["tag: %", "2024-01-05", "2024-02-01"],
  ])("is a version in %s: %s", (line, from, to) => {
    expect(edits(line.replace("%", from), line.replace("%", to))).toEqual([`1 ${from} ${to}`]);
  });

  test.each([
    ["replicas: %", "2", "3"],
    ["cpu: %", "0.5", "1.5"],
    ["size: %", "1.5Gi", "2.5Gi"],
    ["date: %", "2024-01-05", "2024-02-01"],
    ["restartedAt: %", "2024-01-05T10:00:01.123Z", "2024-02-01T11:30:02.456Z"],
    ["checksum/config: %", OLD_HASH, NEW_HASH],
    ["apiToken: %", OLD_HASH, NEW_HASH],
    ["- %/32", "10.0.0.1", "10.0.0.2"],
    ["url: http://web:%", "8080", "8081"],
    ["uid: %", "9f2c1ab0-1111-4222-8333-9f2c1ab04e7d", "4e7d0c30-1111-4222-8333-9f2c1ab04e7d"],
    ["apiVersion: apps/%", "v1beta1", "v1"],
    ["# tested with %", "1.2.0", "1.3.0"],
    ["owner: %", "team1", "team2"],
  ])("is no version in %s: %s", (line, from, to) => {
    expect(edits(line.replace("%", from), line.replace("%", to))).toEqual([]);
  });

  test("counts once on a line, by the value that has an order", () => {
    expect(edits(`uses: a/b@${OLD_HASH} # v4.1.0`, `uses: a/b@${NEW_HASH} # v4.2.0`)).toEqual(["1 v4.1.0 v4.2.0"]);
  });
});

test.each([
  ["an inserted item", "- v: 1.0\n- v: 2.0\n", "- v: 3.0\n- v: 1.0\n- v: 2.0\n", []],
  ["a removed item", "a:\n  v: 1.0\nb:\n  v: 2.0\n", "b:\n  v: 2.0\n", []],
  ["moved blocks", "a:\n  v: 1.0\nb:\n  v: 2.0\n", "b:\n  v: 2.0\na:\n  v: 1.0\n", []],
  ["swapped values", "a:\n  v: 1.0\nb:\n  v: 2.0\n", "a:\n  v: 2.0\nb:\n  v: 1.0\n", ["2 1.0 2.0", "4 2.0 1.0"]],
  ["an edit below new lines", "a:\n  v: 1.0\n", "b:\n  v: 5.0\na:\n  v: 1.1\n", ["4 1.0 1.1"]],
  ["an edit among other edits", "x\nv: 1.0\ny\n", "p\nq\nv: 1.1\nr\n", ["3 1.0 1.1"]],
  ["other line ends", "a\r\nv: 1.0\r\n", "a\nv: 1.1\n", ["2 1.0 1.1"]],
  ["another name", "web: 1.0\n", "api: 1.1\n", []],
])("lines are paired across %s", (_, before, after, expected) => {
  expect(edits(before, after)).toEqual(expected);
});

describe("a pin's change", () => {
  const lines = (pin, before, after) => {
    const step = { changes: [{ after: { file: "a.yaml", digest: "", ...pin } }] };
    return unseenChanges(policyOf("{}"), step, "a.yaml", before, after).map(({ line }) => line);
  };

  test("accounts for its own line, and not for the same value on another", () => {
    expect(lines({ line: 1, tag: "1.1" }, "tag: 1.0\nshown: 1.0\n", "tag: 1.1\nshown: 1.1\n")).toEqual([2]);
  });

  test("accounts for its digest and its anchor", () => {
    const pin = { line: 1, tag: "1.1", digest: NEW_DIGEST };
    expect(lines(pin, `tag: 1.0\ndigest: ${OLD_DIGEST}`, `tag: 1.1\ndigest: ${NEW_DIGEST}`)).toEqual([]);
    expect(lines({ line: 2, tag: "1.1" }, "v: &v 1.0\ntag: *v\n", "v: &v 1.1\ntag: *v\n")).toEqual([]);
  });

  test("accounts for nothing in another file", () => {
    expect(lines({ file: "b.yaml", line: 1, tag: "1.1" }, "v: 1.0\n", "v: 1.1\n")).toEqual([1]);
  });
});

test.each([
  ["list.txt", "ship acme/api %", undefined],
  ["values.yaml", "chartVersion: %", "chart"],
  ["setup.sh", "curl https://example.test/tool/%/tool.tgz", "other"],
  [".github/workflows/ci.yaml", "- uses: acme/docker-login@%", "other"],
  [".github/workflows/ci.yaml", "run: docker run acme/web:%", undefined],
  [".tool-versions", "helm %", "other"],
])("in %s, %s has the kind %s, and does not count when that is off", (file, line, kind) => {
  const found = (policy) =>
    unseenChanges(policyOf(policy), { changes: [] }, file, line.replace("%", "1.0"), line.replace("%", "1.1"));
  expect(found("{}").map((it) => it.kind)).toEqual([kind]);
  expect(found("kinds: {chart: off, other: off}")).toHaveLength(kind ? 0 : 1);
});

test("lock files, prose and ignored paths are not compared", () => {
  const skipped = ["go.sum", "a/Chart.lock", "package-lock.json", ".terraform.lock.hcl", "a/NOTES.md", "lab/a.txt"];
  const compared = ["VERSION", "apps/clock.yaml", "apps/file-lock.yaml", "deploy/list.txt"];
  const policy = policyOf("ignore: [lab]");
  expect([...skipped, ...compared].filter((file) => isWorthComparing(policy, file))).toEqual(compared);
});
