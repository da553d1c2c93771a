import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, clientOf, copyOf, deployment, fastImport, generated, pushArgs, upgrades } from "./histories.ts";
import {
  at,
  git,
  must,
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
async function pushAtOnce(targets: string[], { client, ids }: Client): Promise<Run[]> {
  const results: Run[] = [];
  await Promise.all(
    targets.map(async (target) => {
      for (const id of ids) results.push(await timed("git", pushArgs(client, target, id)));
    }),
  );
  return results;
}

export async function benchLoad({ commits = 100_000 }: Options): Promise<Row[]> {
  const [unguarded, { root, template, targets }] = [await fleetOf(50), await fleetOf(51)];
  const [small, large] = [
    await clientOf(template, upgrades(10, 20)),
    await clientOf(template, [{ "all.yaml": largeManifest() }]),
  ];
  const long = copyOf(await generated(commits, 5000));
  const p99 = (results: Run[]): number =>
    percentile(
      results.map(({ ms }) => ms),
      0.99,
    );
  const bare = p99(await pushAtOnce(unguarded.targets, small));

  const service = await startService();
  await service.install(root, "--all");
  const indexing = service.install(long);
  await sleep(2000);
  const [heavy, results] = await Promise.all([pushAtOnce(targets.splice(50), large), pushAtOnce(targets, small)]);
  await indexing;
  await service.stop();
  const failed = [...heavy, ...results].filter(({ status }) => status !== 0).length;
  const undecided = `${failed} of ${results.length + 1}; the large push took ${(at(heavy, 0).ms / 1000).toFixed(1)} s`;
  const during = "50 repositories pushing at once, during an index and a 15 MiB manifest";
  return [
    row(`${during}: undecided`, undecided, "none", failed === 0),
    row(
      "The same: p99 of a whole small push",
      `${p99(results).toFixed(0)} ms; ${bare.toFixed(0)} ms with no hook and no index`,
      "1,000 ms",
      p99(results) < 1000,
    ),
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
