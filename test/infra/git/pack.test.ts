import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CorruptPack, DamagedMirror, Mirror } from "../../../service/infra/git/mirror.ts";
import { CheckedPack } from "../../../service/infra/git/pack.ts";
import { objectsInSmallPack, SMALL_PACK_BYTES } from "../../../service/infra/git/small-pack.ts";
import { chunked, cuts, edits, mutated, SEEDED } from "../../support/fuzz.ts";
import { scratch } from "../../support/process.ts";
import { cart, EAST, Repo } from "../../support/repo.ts";

const git = (gitDir, args, input = "") => execFileSync("git", ["--git-dir", gitDir, ...args], { input, stdio: "pipe" });
const dump = (gitDir) => git(gitDir, ["cat-file", "--batch", "--batch-all-objects"]).toString("latin1");

async function packOf(commits, { format = "sha1", args = ["--window=0"] } = {}) {
  const repo = await Repo.create(undefined, { format });
  for (const files of commits) await repo.commit(EAST, files);
  const gitDir = join(repo.work, ".git");
  return { gitDir, pack: git(gitDir, ["pack-objects", "--revs", "--stdout", "-q", ...args], "HEAD\n") };
}

const text = randomBytes(2000).toString("hex");

test.each([
  ["a usual push", true, [{ ...cart("1.0.0"), empty: "", "a.bin": randomBytes(70_000) }], {}],
  ["SHA-256", true, [cart("1.0.0"), cart("1.1.0")], { format: "sha256", args: ["--window=0", "--compression=0"] }],
  ["deltas", false, [{ a: text }, { a: `${text}more` }], { args: [] }],
  ["a large pack", false, [{ "a.bin": randomBytes(SMALL_PACK_BYTES) }], {}],
  ["a small pack of large files", false, [{ a: "x".repeat(200_000), b: "y".repeat(200_000) }], {}],
])("git reads from the mirror just what was packed: %s", async (_, isSmall, commits, options) => {
  const { gitDir, pack } = await packOf(commits, options);
  const format = options.format ?? "sha1";
  expect(objectsInSmallPack(pack, format) !== undefined).toBe(isSmall);
  const mirror = new Mirror(join(scratch(), "mirror.git"), format);
  await mirror.ensure();
  await mirror.receive(ReadableStream.from(chunked(pack, [0, 5, 13, 200])));
  expect(dump(mirror.path)).toBe(dump(gitDir));
  git(mirror.path, ["fsck", "--no-dangling", "--no-progress"]);
});

test("a damaged pack gives no object that was not in it, even with its checksum mended", async () => {
  const { pack } = await packOf([cart("1.0.0"), cart("1.1.0")]);
  const contents = objectsInSmallPack(pack, "sha1").map(({ content }) => content);
  let rejected = 0;
  fc.assert(
    fc.property(edits, (changes) => {
      const damaged = mutated(pack, changes);
      if (!damaged.equals(pack)) expect(objectsInSmallPack(damaged, "sha1")).toBeUndefined();
      const body = mutated(pack.subarray(0, -20), changes);
      const objects = objectsInSmallPack(Buffer.concat([body, createHash("sha1").update(body).digest()]), "sha1");
      if (objects) expect(objects.map(({ content }) => content)).toEqual(contents);
      else rejected++;
    }),
    SEEDED,
  );
  expect(rejected).toBeGreaterThan(200);
});

test("a pack's checksum is checked however it is cut", async () => {
  const { pack } = await packOf([cart("1.0.0")]);
  await fc.assert(
    fc.asyncProperty(cuts, fc.option(edits), async (places, changes) => {
      const given = changes ? mutated(pack, changes) : pack;
      const [start, ...rest] = chunked(given, places);
      expect(await new CheckedPack(start, rest.values(), "sha1").isSound()).toBe(given.equals(pack));
    }),
    SEEDED,
  );
});

test("when git fails on a sound pack, the mirror is blamed and not the host", async () => {
  const { pack } = await packOf([Object.fromEntries(Array.from({ length: 120 }, (_, n) => [`${n}.txt`, `${n}`]))]);
  const mirror = new Mirror(join(scratch(), "mirror.git"), "sha1");
  await mirror.ensure();
  await expect(mirror.receive(ReadableStream.from([pack.subarray(0, -30)]))).rejects.toThrow(CorruptPack);
  writeFileSync(join(mirror.path, "HEAD"), "garbled");
  await expect(mirror.receive(ReadableStream.from([pack]))).rejects.toThrow(DamagedMirror);
});
