import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { cart, EAST, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const MIB = 1024 * 1024;
const capped = (mib, args = []) => Service.start({ args, env: { NODE_OPTIONS: `--max-old-space-size=${mib}` } });
/** A limit holds even where outages are let through. */
const lenient = (on) => Repo.guarded(on, cart("1.0.0"), { install: ["--on-error", "accept", "--deadline", "100s"] });
const pod = (tag) => cart(tag)["cart.yaml"];
const padded = (text, bytes) => `${text.padEnd(bytes - 1, `#${"x".repeat(998)}\n`)}\n`;

let service: Service;
beforeAll(async () => {
  service = await capped(256);
});

test("a file of 16 MiB is read, and one byte more is unreadable", async () => {
  const repo = await lenient(service);
  const file = (tag, bytes) => ({ "cart.yaml": padded(pod(tag), bytes) });
  await repo.refuses("downgrade", EAST, file("0.9.0", 16 * MIB));
  expect(await repo.refuses("unreadable", EAST, file("1.1.0", 16 * MIB + 1))).toContain("16 MiB");
  expect(await repo.accepts(EAST, file("1.1.0", 16 * MIB))).not.toContain("remote:");
});

test.each([
  ["with", "--write-bitmap-index"],
  ["without", "--no-write-bitmap-index"],
])("a history %s bitmaps is sent with its files up to 16 MiB, and none larger", async (_, flag) => {
  const repo = await Repo.create(service);
  await repo.commit(OPERATOR, { "cart.yaml": padded(pod("2.0.0"), 16 * MIB), "a.bin": Buffer.alloc(16 * MIB + 1) });
  await repo.commit(EAST, { ...cart("1.0.0"), "a.bin": null });
  await repo.pushPasses(OPERATOR);
  await repo.bareGit("repack", "-adq", flag);
  const mirrors = () => (existsSync(join(service.data, "mirrors")) ? readdirSync(join(service.data, "mirrors")) : []);
  const others = mirrors();
  await repo.install();
  const mirror = join(
    service.data,
    "mirrors",
    mirrors().find((name) => !others.includes(name)),
  );
  const sizes = await repo.git(["--git-dir", mirror, "cat-file", "--batch-all-objects", "--batch-check=%(objectsize)"]);
  expect(Math.max(...sizes.split("\n").map(Number))).toBe(16 * MIB);
  await repo.refuses("downgrade", EAST, cart("1.5.0"));
});

test("YAML 200 deep is read, and 201 deep is unreadable", async () => {
  const repo = await lenient(service);
  const file = (tag, depth) => ({
    "cart.yaml": `${pod(tag)}deep: ${"[".repeat(depth - 1)}1${"]".repeat(depth - 1)}\n`,
  });
  await repo.refuses("downgrade", EAST, file("0.9.0", 200));
  expect(await repo.refuses("unreadable", EAST, file("1.1.0", 201))).toContain("200 levels");
});

test("a policy of 256 KiB is valid, and one byte more is not", async () => {
  const repo = await lenient(service);
  const policy = (bytes) => ({ ".highwater.yaml": padded("mode: enforce\n", bytes) });
  expect(await repo.refuses("policy", OPERATOR, policy(256 * 1024 + 1))).toContain("256 KiB");
  expect(await repo.accepts(OPERATOR, policy(256 * 1024))).not.toContain("remote:");
});

test("10,000 commits are judged, and 10,001 are undecided", async () => {
  const repo = await lenient(service);
  const commit = `commit refs/heads/long\ncommitter ${EAST.name} <${EAST.email}> 1700000000 +0000\ndata 0\n`;
  await repo.git(["fast-import", "--quiet"], EAST, {
    input: `${commit}from refs/heads/main\n${commit.repeat(10_000)}`,
  });
  expect(await repo.pushFails("undecided", EAST, ["long:main"])).toContain("10,000");
  expect(await repo.pushPasses(EAST, ["long~1:main"])).not.toContain("remote:");
});

test("a request under the size limit is judged, and one over it never passes", async () => {
  const repo = await lenient(await capped(256, ["--max-request-size", "256KiB"]));
  expect(await repo.accepts(EAST, { "a.bin": randomBytes(254 * 1024) })).not.toContain("remote:");
  expect(await repo.refuses("undecided", EAST, { "b.bin": randomBytes(256 * 1024) })).toContain("--max-request-size");
  // More than a socket's buffers hold, so the answer comes while the hook still sends.
  const many = Object.fromEntries(Array.from({ length: 16 }, (_, index) => [`${index}.bin`, randomBytes(MIB)]));
  expect(await repo.refuses("undecided", EAST, many)).toContain("--max-request-size");
});

test("a file that outgrows the memory cap is undecided, and the service goes on", async () => {
  const repo = await lenient(await capped(96));
  const dense = `${pod("0.9.0")}list:\n${"- {a: 1, b: [2, 3]}\n".repeat(200_000)}`;
  expect(await repo.refuses("undecided", EAST, { "cart.yaml": dense })).toContain("memory limit");
  await repo.refuses("downgrade", EAST, { "cart.yaml": padded(pod("0.9.0"), MIB) });
});

test("a service that answers within the deadline decides, and one that is silent past it does not", async () => {
  const repo = await Repo.guarded(service, cart("1.0.0"), { install: ["--deadline", "2s"] });
  service.child.kill("SIGSTOP");
  const text = await repo.refuses("undecided", EAST, cart("1.1.0")).finally(() => service.child.kill("SIGCONT"));
  expect(text).toContain("deadline of 2000 ms");
  await repo.install();
  await repo.accepts(EAST, cart("1.1.0"));
});
