import { execFileSync } from "node:child_process";
import fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { matchesGlobs } from "../../../service/core/policy/glob.ts";
import { isGuarded, isIgnored, settingsFor, shellPatterns } from "../../../service/core/policy/settings.ts";
import { policyOf } from "../../support/policy.ts";

test("later overrides win, and need all their selectors", () => {
  const policy = policyOf(`
window: 5m
overrides:
- {paths: [dev], mode: warn, window: off}
- {paths: [dev], images: ["ghcr.io/acme/*"], mode: enforce}`);
  expect(settingsFor(policy, "prod/a.yaml", "ghcr.io/acme/web")).toMatchObject({ mode: "enforce", window: 300_000 });
  expect(settingsFor(policy, "dev/a.yaml", "nginx")).toMatchObject({ mode: "warn", window: 0 });
  expect(settingsFor(policy, "dev/a.yaml", "ghcr.io/acme/web")).toMatchObject({ mode: "enforce", window: 0 });
  expect(settingsFor(policy, "dev/a.yaml", "nginx")).toBe(settingsFor(policy, "dev/b.yaml", undefined));
});

test.each([
  [["samples"], "samples/a/b.yaml", true],
  [["samples/"], "samples/b.yaml", true],
  [["./samples"], "samples/b.yaml", true],
  [["/samples/**"], "samples/.hidden/b.yaml", true],
  [["samples"], "samples-2/b.yaml", false],
  [["samples"], "apps/samples/b.yaml", false],
  [["**/samples"], "apps/samples/b.yaml", true],
  [["clusters/dev-*"], "clusters/dev-1/b.yaml", true],
  [["apps/*"], "apps/.b.yaml", true],
  [["apps/*"], "apps/web/b.yaml", false],
  [["**/*.{yml,json}"], "b.json", true],
  [["{{name}}/\\[id\\]"], "{{name}}/[id]/a.yaml", true],
  [["apps", "!apps/prod"], "apps/prod/a.yaml", false],
  [["apps", "!apps/prod"], "apps/dev/a.yaml", true],
  [["dév/**"], "dév/line\nbreak.yaml", true],
  [[`${"*a".repeat(100)}b`], "a".repeat(4000), false],
])("ignore %#: %j", (ignore, file, ignored) => {
  expect(isIgnored(policyOf(JSON.stringify({ ignore })), file)).toBe(ignored);
});

test.each([
  ["ghcr.io/acme/*", "ghcr.io/acme/team/web", true],
  ["ghcr.io/acme/*", "ghcr.io/acme-fork/web", false],
  ["ghcr.io/Acme/", "ghcr.io/acme/web", true],
  ["nginx", "docker.io/library/nginx", true],
  ["docker.io/*", "bitnami/redis", true],
  ["docker.io/*", "localhost:5000/redis", false],
  ["nginx", "ghcr.io/acme/nginx", false],
  ["docker.io/*", "", false],
])("image glob %s on %s", (glob, image, matches) => expect(matchesGlobs([glob], "image", image)).toBe(matches));

test("the default branch is always guarded", () => {
  const policy = policyOf('branches: ["release/*", refs/heads/prod]');
  const branches = ["trunk", "release/1", "prod", "main", "release/1/fix"];
  expect(branches.filter((branch) => isGuarded(policy, branch, "trunk"))).toEqual(["trunk", "release/1", "prod"]);
});

const joined = (parts: fc.Arbitrary<string>, separator: string) =>
  fc.array(parts, { minLength: 1, maxLength: 3 }).map((each) => each.join(separator));
const segment = joined(fc.constantFrom("a", "b", "é", "*", "?", "[a-b]", "[^a]", "{a,bb}"), "");
const globs = joined(
  fc.oneof(
    segment.filter((text) => !text.includes("**")),
    fc.constant("**"),
  ),
  "/",
);
const names = joined(joined(fc.constantFrom("a", "b", "é"), ""), "/");

test("branch globs agree with picomatch", () => {
  // picomatch also lets `a/**` match `a` itself.
  const comparable = globs.filter((glob) => !glob.endsWith("/**"));
  const agree = (glob: string, name: string) => matchesGlobs([glob], "branch", name) === picomatch(glob)(name);
  fc.assert(fc.property(comparable, names, agree), { seed: 1, numRuns: 2000 });
});

test("a real shell's patterns match every branch that the globs match", () => {
  const cases = fc
    .sample(fc.tuple(globs, names), { seed: 1, numRuns: 3000 })
    .filter(([glob, name]) => matchesGlobs([glob], "branch", name));
  const script = cases.map(
    ([glob, name]) => `case ${name} in ${shellPatterns([glob]).join("|")}) ;; *) echo '${glob}';; esac`,
  );
  expect(cases.length).toBeGreaterThan(100);
  expect(execFileSync("sh", { input: script.join("\n"), encoding: "utf8" })).toBe("");
});

test("shell patterns are narrow and hold only safe characters", () => {
  const patterns = shellPatterns(["main", "{dev,prod}/**", "!dev/x", "a$(b);c", "main"]);
  expect(patterns).toEqual(["main", "dev/*", "prod/*", "a*b*c"]);
});
