import { hash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, clientOf, copyOf, generated, pushArgs, upgrades, withOverlayFolders } from "./histories.ts";
import { at, median, must, type Options, type Row, row, scratch, startService } from "./support.ts";

/** Long enough for what a hook leaves in the background to end, so that it slows no other push. */
const PAUSE_MS = 60;
export const WARM_UP = 20;

const BASE_POLICY = `branches: [main, "release/*"]
rollbackBy: ["oncall-*"]
hold: 2d
fixed: [mode, branches, rollbackBy, ignore, order, pins, allowAfter, withdrawn]
`;

const REGO = `package main

tag(document) := regex.split(":", document.spec.template.spec.containers[0].image)[1]

deny contains "downgrade" if {
  some old in input
  some new in input
  endswith(old.path, "old.yaml")
  endswith(new.path, "new.yaml")
  semver.compare(tag(new.contents), tag(old.contents)) < 0
}
`;

interface Target extends Client {
  gitDir: string;
  branch?: string;
  times: number[];
}

export const targetOf = (client: Client, gitDir: string): Target => ({ ...client, gitDir, times: [] });

function findConftest(): string | undefined {
  const tools = join(process.env.HIGHWATER_TEST_TOOLS ?? "/opt/highwater-tools", "bin");
  return [...(process.env.PATH ?? "").split(delimiter), tools].map((it) => join(it, "conftest")).find(existsSync);
}

function conftestHook(conftest: string, folder: string): string {
  mkdirSync(join(folder, "policy"));
  writeFileSync(join(folder, "policy/tags.rego"), REGO);
  return `while read -r old new ref; do
  for file in $(git diff-tree -r --name-only --diff-filter=M "$old" "$new"); do
    git cat-file blob "$old:$file" >old.yaml && git cat-file blob "$new:$file" >new.yaml
    ${conftest} test --combine old.yaml new.yaml >/dev/null || exit 1
  done
done`;
}

function withHook(gitDir: string, script: (gitDir: string) => string): string {
  mkdirSync(join(gitDir, "hooks"));
  writeFileSync(join(gitDir, "hooks/pre-receive"), `#!/bin/sh\n${script(gitDir)}\n`, { mode: 0o755 });
  return gitDir;
}

/** In a fixed order, one kind would always follow conftest, and always find the processor's caches cold. */
function shuffled<T>(items: T[], seed: number): T[] {
  const keyed = items.map((item, index) => ({ item, key: hash("sha256", `${seed} ${index}`) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ item }) => item);
}

/** Fills in each target's times. `prepare` runs before each round, and is not timed. */
export async function pushInTurns(
  all: Target[],
  rounds: number,
  prepare?: (round: number) => Promise<unknown>,
): Promise<void> {
  for (let round = 0; round < WARM_UP + rounds; round++) {
    await prepare?.(round);
    for (const { client, ids, gitDir, branch, times } of shuffled(all, round)) {
      const { ms } = await must("git", pushArgs(client, gitDir, at(ids, round), branch));
      if (round >= WARM_UP) times.push(ms);
      await sleep(PAUSE_MS);
    }
  }
}

/** A row that compares two times in milliseconds. */
export function versus(measure: string, ours: number, theirs: number, bar: number): Row {
  const result = `${ours.toFixed(1)} ms against ${theirs.toFixed(1)} ms: ${(ours / theirs).toFixed(2)}x`;
  return row(measure, result, `${bar}x`, ours / theirs <= bar);
}

/** The time that each hook adds to a push of one commit: its median, less that of the same push with no hook. */
export async function benchPush({ rounds = 150, commits = 100_000 }: Options): Promise<Row[]> {
  const program = findConftest();
  if (!program) {
    const why = 'not measured: conftest is not installed. Get it with "micromamba install -c conda-forge conftest"';
    return [row("Time added to a push", why, "2x", false)];
  }
  const idle = createServer((request, response) => request.resume().on("end", () => response.end()));
  await once(idle.listen(0, "127.0.0.1"), "listening");
  const { port } = idle.address() as AddressInfo;
  const curlHook = (): string => `exec curl --silent --fail --noproxy '*' --data-binary @- http://127.0.0.1:${port}`;
  const [small, large] = [await generated(1000, 50), await generated(commits, 5000)];
  const [near, far] = [
    await clientOf(small, upgrades(WARM_UP + rounds, 50)),
    await clientOf(large, upgrades(WARM_UP + rounds, 50)),
  ];
  const layered = await withOverlayFolders(small, 100);
  const onBase = await clientOf(layered, upgrades(WARM_UP + rounds, 50));
  const targets = {
    plain: targetOf(near, copyOf(small)),
    curl: targetOf(near, withHook(copyOf(small), curlHook)),
    conftest: targetOf(
      near,
      withHook(copyOf(small), (folder) => conftestHook(program, folder)),
    ),
    gate: targetOf(near, copyOf(small)),
    plainBase: targetOf(onBase, copyOf(layered)),
    gateBase: targetOf(onBase, copyOf(layered)),
    plainLarge: targetOf(far, copyOf(large)),
    gateLarge: targetOf(far, copyOf(large)),
    underBase: targetOf(near, copyOf(small)),
    unguarded: { ...targetOf(near, copyOf(small)), branch: "feature" },
    unguardedUnderBase: { ...targetOf(near, copyOf(small)), branch: "feature" },
  };
  const baseFile = join(scratch, "base.yaml");
  writeFileSync(baseFile, BASE_POLICY);
  // A service each, so that the large history's cost falls on its own pushes alone.
  const services = [
    await startService(),
    await startService(),
    await startService(undefined, undefined, ["--base-policy", baseFile]),
  ] as const;
  await services[0].install(targets.gate.gitDir);
  await services[0].install(targets.gateBase.gitDir);
  await services[1].install(targets.gateLarge.gitDir);
  await services[0].install(targets.unguarded.gitDir);
  for (const { gitDir } of [targets.underBase, targets.unguardedUnderBase]) await services[2].install(gitDir);
  await sleep(5000);

  await pushInTurns(Object.values(targets), rounds);
  idle.close();
  for (const service of services) await service.stop();

  const added = (target: Target, base: Target = targets.plain): number => median(target.times) - median(base.times);
  const [gate, curl, conftest, gateLarge] = [
    added(targets.gate),
    added(targets.curl),
    added(targets.conftest),
    added(targets.gateLarge, targets.plainLarge),
  ];
  return [
    versus("Time added to a push, against a hook that only calls curl", gate, curl, 2),
    versus("The same, for a base under 100 overlays", added(targets.gateBase, targets.plainBase), curl, 2),
    versus("The same, against a conftest hook", gate, conftest, 0.6),
    versus(
      `The same at ${commits.toLocaleString("en")} commits and 5,000 files, against 1,000 commits`,
      gateLarge,
      gate,
      1.2,
    ),
    versus("The same under a base policy, against none", added(targets.underBase), gate, 1.2),
    versus("Time added to a push to an unguarded branch, against a guarded one", added(targets.unguarded), gate, 1),
    versus("The same under a base policy", added(targets.unguardedUnderBase), added(targets.underBase), 1),
  ];
}
