import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, clientOf, copyOf, deployment, fastImport, generated, pushArgs, upgrades } from "./histories.ts";
import { prepare, send } from "./requests.ts";
import {
  at,
  git,
  highwater,
  must,
  newDataFolder,
  type Options,
  percentile,
  type Row,
  type Run,
  row,
  scratch,
  startService,
  timed,
} from "./support.ts";

const MIB = 1024 * 1024;
/** By then the history has arrived, and is being read. */
const INDEX_HEAD_START_MS = 6000;

interface Fleet {
  root: string;
  template: string;
  targets: string[];
}

async function fleetOf(count: number): Promise<Fleet> {
  const [root, template] = [mkdtempSync(join(scratch, "fleet-")), await generated(100, 20)];
  return {
    root,
    template,
    targets: Array.from({ length: count }, (_, n) => copyOf(template, join(root, `fleet-${n}.git`))),
  };
}

function largeManifest(): string {
  const documents: string[] = [];
  for (let size = 0; size < 15 * MIB; size += at(documents, -1).length)
    documents.push(`---\n${deployment(documents.length, 1)}`);
  return documents.join("");
}

/** Each repository pushes again as soon as its last push has ended. */
async function atOnce<T>(
  targets: string[],
  pushes: T[],
  push: (target: string, it: T) => Promise<Run>,
): Promise<Run[]> {
  const results: Run[] = [];
  await Promise.all(
    targets.map(async (target) => {
      for (const it of pushes) results.push(await push(target, it));
    }),
  );
  return results;
}

function pushAtOnce(targets: string[], { client, ids }: Client): Promise<Run[]> {
  return atOnce(targets, ids, (target, id) => timed("git", pushArgs(client, target, id)));
}

/** Has every repository make the pushes from `start` to `end`. */
type Crowd = (targets: string[], range: [start: number, end?: number], url: string, token: string) => Promise<Run[]>;

interface Loaded {
  /** Each repository's first push, which starts its git processes. Nothing else runs meanwhile. */
  cold: Run[];
  small: Run[];
  /** The large push, and a second try at once if it was undecided. */
  heavy: Run[];
}

/** Runs a crowd of small pushes while a long history is indexed and a large manifest is pushed. */
async function underLoad(commits: number, large: Client, crowd: Crowd): Promise<Loaded> {
  const { root, targets } = await fleetOf(51);
  const heavyTarget = targets.splice(50);
  const long = copyOf(await generated(commits, 5000));
  const data = newDataFolder();
  const service = await startService(data);
  const token = (await highwater(["token", "--data", data, "--host", "bench"])).text.trim();
  await highwater(["install", root, "--all", "--url", service.url, "--token", token]);
  const cold = await crowd(targets, [0, 1], service.url, token);
  const indexing = service.install(long);
  await sleep(INDEX_HEAD_START_MS);
  const pushLarge = async (): Promise<Run[]> => {
    const first = await pushAtOnce(heavyTarget, large);
    return at(first, 0).status === 0 ? first : [...first, ...(await pushAtOnce(heavyTarget, large))];
  };
  const [heavy, small] = await Promise.all([pushLarge(), crowd(targets, [1], service.url, token)]);
  await indexing;
  await service.stop();
  return { cold, small, heavy };
}

function p99(runs: Run[]): number {
  const times = runs.map(({ ms }) => ms);
  return Math.round(percentile(times, 0.99));
}

function loadRows(how: string, { cold, small, heavy }: Loaded, aside: string): Row[] {
  const failed = [...cold, ...small].filter(({ status }) => status !== 0).length;
  const large = heavy
    .map(({ status, ms }) => `${status === 0 ? "passed" : "undecided"} after ${(ms / 1000).toFixed(1)} s`)
    .join(", then ");
  return [
    row(
      `50 repositories at once, ${how}: undecided`,
      `${failed} of ${cold.length + small.length} small pushes; the large one ${large}`,
      "none",
      failed === 0 && at(heavy, 0).status === 0,
    ),
    row("The same: p99 of a small push", `${p99(small)} ms; ${aside}`, "1,000 ms", p99(small) < 1000),
  ];
}

export async function benchLoad({ commits = 100_000 }: Options): Promise<Row[]> {
  const { template, targets: unguarded } = await fleetOf(50);
  const small = await clientOf(template, upgrades(11, 20));
  const large = await clientOf(template, [{ "all.yaml": largeManifest() }]);
  const prepared = await prepare(small);

  const direct = await underLoad(commits, large, (targets, range, url, token) =>
    atOnce(targets, prepared.slice(...range), (target, push) => send(url, token, target, push)),
  );
  const bare = await pushAtOnce(unguarded, small);
  const real = await underLoad(commits, large, (targets, range) =>
    pushAtOnce(targets, { ...small, ids: small.ids.slice(...range) }),
  );
  return [
    ...loadRows("as requests", direct, `${p99(direct.cold)} ms for the first pushes`),
    ...loadRows("with git on the same cores", real, `${p99(bare)} ms with no hook and nothing else`),
  ];
}

export async function benchFleet({ repositories = 1000 }: Options): Promise<Row[]> {
  const { root, template, targets } = await fleetOf(repositories);
  const { client, ids } = await clientOf(template, upgrades(1, 20));
  const service = await startService();
  const most = { processes: 0, files: 0 };
  const timer = setInterval(() => {
    most.processes = Math.max(most.processes, service.processes());
    most.files = Math.max(most.files, service.openFiles());
  }, 100);
  await service.install(root, "--all");
  const pushSome = async (): Promise<void> => {
    for (let target = targets.pop(); target; target = targets.pop())
      await must("git", pushArgs(client, target, at(ids, 0)));
  };
  await Promise.all([pushSome(), pushSome(), pushSome(), pushSome()]);
  await sleep(2000);
  clearInterval(timer);
  const mb = service.peakMb();
  await service.stop();
  const shown = `${mb.toFixed(0)} MB, at most ${most.processes} git processes and ${most.files} open files`;
  return [
    row(
      `${repositories.toLocaleString("en")} guarded repositories, each indexed and pushed to`,
      shown,
      "500 MB",
      mb < 500,
    ),
  ];
}

function* binaryCommit(megabytes: number): Generator<string | Buffer> {
  const manifest = deployment(0, 10_000_000);
  yield `commit refs/heads/main\ncommitter flux <flux@example.test> ${Math.floor(Date.now() / 1000)} +0000\ndata 0\n`;
  yield `from refs/heads/main^0\nM 100644 inline apps/team-0/app-0.yaml\ndata ${manifest.length}\n${manifest}\n`;
  yield `M 100644 inline disk.img\ndata ${megabytes * 1e6}\n`;
  for (let n = 0; n < megabytes; n++) yield randomBytes(1e6);
}

export async function benchBinary(): Promise<Row[]> {
  const template = await generated(100, 20);
  const [client, target] = [copyOf(template), copyOf(template)];
  // Random bytes do not compress, and trying takes git longer than all the rest.
  for (const gitDir of [client, target]) await git(gitDir, "config", "core.compression", "0");
  await fastImport(client, binaryCommit(500));
  const service = await startService();
  await service.install(target);
  renameSync(join(target, "hooks/pre-receive"), join(target, "hooks/timed"));
  const wrapper = '#!/bin/sh\ndate +%s%N >times\nhooks/timed\nstatus=$?\ndate +%s%N >>times\nexit "$status"\n';
  writeFileSync(join(target, "hooks/pre-receive"), wrapper, { mode: 0o755 });
  const { status } = await timed("git", pushArgs(client, target, "main"));
  await service.stop();
  const times = readFileSync(join(target, "times"), "utf8").split("\n").map(Number);
  const ms = (at(times, 1) - at(times, 0)) / 1e6;
  return [
    row(
      "The hook's time for a push with a 500 MB binary",
      `${ms.toFixed(0)} ms`,
      "4,000 ms",
      status === 0 && ms < 4000,
    ),
  ];
}
