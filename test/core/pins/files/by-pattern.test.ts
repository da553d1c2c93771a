import { expect, it } from "vitest";
import { pinChanges } from "../../../../service/core/pins/changes.ts";
import { readPins } from "../../../../service/core/pins/files/read.ts";
import { findsNone, reads } from "../table.ts";

const entry = (pattern, rest) => [{ paths: [], pattern, ...rest }];
const SHIP = entry("^ship (?P<image>\\S+) (?P<tag>\\S+)$");

reads(
  "list.txt",
  [["# why\nship acme/web 1.2.0\nship api 7@sha256:ab", "2 image acme/web=1.2.0", "3 image api=7@sha256:ab"]],
  SHIP,
);
reads("VERSION", [["1.2.0\n", "1 other cli=1.2.0"]], entry("^(?P<tag>.+)$", { image: "cli", kind: "other" }));
reads("a.yaml", [["image: web:1.2.0\nrun: web:7", "1 image web=1.2.0", "2 image =7"]], entry("web:(?P<tag>.+)"));
reads("run.sh", [["RELEASE=1.2.0 # highwater: acme/web", "1 image acme/web=1.2.0"]], SHIP);
findsNone("list.txt", ["ship acme/web", "# ship acme/web 1.2.0"], SHIP);

it("tells lines apart by what stands before the version, but not by its dates", () => {
  const side = (text) => ({ blob: text, filePins: readPins("a.txt", text, entry("=(?P<tag>.+)")) });
  const [before, after] = [side("2026-01-01 a=1\n2026-01-01 b=5"), side("2026-01-02 b=6\n2026-01-02 a=2")];
  const changes = pinChanges([{ path: "a.txt", before, after }]);
  expect(changes.map((it) => `${it.before.tag}>${it.after.tag}`)).toEqual(["5>6", "1>2"]);
});

it("names a pattern that is too costly for its file", () => {
  const { pins, problem } = readPins("a.txt", `${"a".repeat(99)}\n`.repeat(1000), entry("(?P<tag>a{900})"));
  expect([pins, problem]).toEqual([[], expect.stringMatching(/pattern in the policy's "pins" is too costly.*limit/)]);
});
