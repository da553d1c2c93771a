import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parsePolicy } from "../../../service/core/policy-file/parse.ts";
import { highwater } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";

const draft = async (repo) => (await highwater(["init", "-C", repo.work, "--stdout"])).stdout;

const SYNC = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
spec: {path: ./, sourceRef: {kind: GitRepository, name: fleet}}
`;
const source = (name, repository) => `---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: ${name}}
spec: {url: "https://git.example/shop/${repository}"}
`;
const AUTOMATION = `apiVersion: image.toolkit.fluxcd.io/v1
kind: ImageUpdateAutomation
spec: {git: {commit: {author: {name: "flux\\nmode: warn", email: flux@example.test}}}}
`;

test("drafts a valid policy from the history, and keeps names in comments", async () => {
  const repo = await Repo.create();
  const odd = "odd\nignore: [x].yaml";
  await repo.past(OPERATOR, { ...cart("1.0.0", odd), ...search("1.0.0"), "a.yaml": AUTOMATION, "b.yaml": AUTOMATION });
  for (const [index, tag] of ["1.1.0", "1.2.0", "1.3.0", "1.2.0", "1.3.0", "1.2.0"].entries()) {
    await repo.past(index === 1 ? WEST : EAST, cart(tag, odd));
    await repo.past({ name: '!deployer "*" eu', email: "d@example.test" }, search(`2.${index}.0`));
    await repo.past({ name: "maintainer", email: "m@example.test" }, search(`2.${index}.1`));
  }
  const text = await draft(repo);
  expect(parsePolicy(text)).toMatchObject({
    policy: { mode: "enforce", ignore: [], automation: ['?deployer "?" eu'] },
  });
  expect(text).toContain("flux-east <flux-east@example.test>: 5 updates");
  expect(text).toContain('# - "maintainer"');
  expect(text).toContain("1.2.0, floor 1.3.0");
  expect(text).toContain("take turns at 1 pin");
  expect(text).toContain("2 ImageUpdateAutomations commit as");
  expect(text).toContain("undid its own change within an hour at 1 pin");
  expect(existsSync(join(repo.work, ".highwater.yaml"))).toBe(false);
});

test("--mode says whether the policy refuses or only warns", async () => {
  const repo = await Repo.create();
  await repo.past(EAST, cart("1.0.0"));
  const init = (...args) => highwater(["init", "-C", repo.work, ...args]);
  expect(await init("--mode", "off")).toMatchObject({ status: 2, stderr: expect.stringContaining("enforce, warn") });
  expect((await init("--mode", "warn")).stdout).toContain("only warn");
  expect(parsePolicy(readFileSync(join(repo.work, ".highwater.yaml"), "utf8")).policy.mode).toBe("warn");
  expect(parsePolicy((await init("--mode", "enforce", "--stdout")).stdout).policy.mode).toBe("enforce");
});

test.each([
  [{}, true],
  [{ "sources.yaml": source("flux-system", "fleet.git") + source("fleet", "fleet") }, true],
  [{ "sources.yaml": source("flux-system", "fleet.git") + source("fleet", "charts") }, false],
  [{ "sync.yaml": SYNC.replace("path: ./, ", "") }, true],
  [{ "sync.yaml": SYNC.replace("./", "./clusters") }, false],
  [{ "kustomization.yaml": "resources: []\n" }, false],
  [{ ".sourceignore": "/.highwater.yaml\n" }, false],
])("mentions .sourceignore only where Flux would read the file (%#)", async (files, isMentioned) => {
  const repo = await Repo.create();
  await repo.past(OPERATOR, { "sync.yaml": SYNC, ...files });
  expect((await draft(repo)).includes(".sourceignore")).toBe(isMentioned);
});

test("writes in a work tree, replaces only with --force, and prints for a bare repository", async () => {
  const repo = await Repo.create();
  const path = join(repo.work, ".highwater.yaml");
  expect((await highwater(["init", "-C", repo.work])).status).toBe(0);
  const written = readFileSync(path, "utf8");
  expect(parsePolicy(written).valid).toBe(true);
  writeFileSync(path, "mode: warn\n");
  expect(await highwater(["init", "-C", repo.work])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/--force/),
  });
  expect(readFileSync(path, "utf8")).toBe("mode: warn\n");
  await highwater(["init", "-C", repo.work, "--force"]);
  expect(readFileSync(path, "utf8")).toBe(written);
  expect((await highwater(["init", "-C", repo.bare])).stdout).toBe(written);
  expect(existsSync(join(repo.bare, ".highwater.yaml"))).toBe(false);
});

test("needs no source for this repository's own hashes, and says nothing of hashes where there are none", async () => {
  const repo = await Repo.create();
  const commit = await repo.past(OPERATOR, { ...cart("1.0.0"), ...search("build-48151623") });
  expect(await draft(repo)).not.toMatch(/hashes|--allow-/);
  await repo.past(EAST, cart(`sha-${commit}`));
  const text = await draft(repo);
  expect(text).toContain("Commit hashes of this repository: 1 pin. Its history orders them, with no setting.");
  expect(text).not.toMatch(/sources|--allow-/);
});

test("drafts sources as comments that are valid once uncommented, and names the flags", async () => {
  const repo = await Repo.create();
  await repo.git(["remote", "set-url", "origin", "https://me:s3cret@git.example/ops/fleet.git"]);
  await repo.past(OPERATOR, {
    ...cart("9f2c1ab"),
    ...search(`stable@sha256:${"a".repeat(64)}`),
    "api.yaml": "image: ghcr.io/acme/api:main-4e7d0c3\n",
    'odd"\nmode: [warn.yaml': "image:\n  tag: 3caa31f\n",
  });
  const { stdout } = await highwater(["init", "-C", repo.work]);
  expect(stdout).toContain("Commit hashes that this repository lacks: 3 pins.");
  const path = join(repo.work, ".highwater.yaml");
  const text = readFileSync(path, "utf8");
  expect(parsePolicy(text)).toMatchObject({ policy: { mode: "enforce", sources: [] } });
  expect(text).not.toContain("s3cret");
  expect(text.match(/--allow-.*/g)).toEqual([
    "--allow-source 'https://github.com/acme/*'",
    "--allow-source 'https://git.example/ops/*'",
    "--allow-registry registry.example",
  ]);
  const uncommented = text.replace(/^# sources:\n(?:#.*\n)+/m, (block) => block.replace(/^# /gm, ""));
  writeFileSync(path, uncommented);
  expect(await highwater(["validate", "-C", repo.work])).toMatchObject({ status: 0 });
  expect(parsePolicy(uncommented).policy.sources).toMatchObject([
    { repository: "https://github.com/acme/{name}.git", images: ["ghcr.io/acme/*"] },
    { repository: "https://git.example/ops/{name}.git", images: ["registry.example/shop/*"] },
    { repository: "https://git.example/ops/NAME.git", paths: ["odd??mode???warn.yaml"] },
  ]);
});
