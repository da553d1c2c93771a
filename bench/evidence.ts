import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { clientOf, commit, copyOf, deployment, type Files, imported, pushArgs } from "./histories.ts";
import { sideBySide } from "./history.ts";
import { pushInTurns, targetOf, versus, WARM_UP } from "./push.ts";
import { at, git, highwater, median, must, type Options, type Row, startService } from "./support.ts";

const APPS = 50;
const MERGE_EVERY = 5;
const START = Math.floor(Date.now() / 1000) - 365 * 86_400;

/** Every fifth commit of the default branch merges a branch of one commit. */
function* sourceHistory(commits: number): Generator<string> {
  const made = (mark: number, ref: string, parents: string): string =>
    `commit refs/heads/${ref}\nmark :${mark}\ncommitter dev <dev@example.test> ${START + mark} +0000\ndata 5\nWork\n${parents}\n`;
  yield made(1, "main", "");
  for (let mark = 2, tip = 1; mark <= commits; tip = mark++) {
    const isMerge = mark % (MERGE_EVERY + 1) === 0 && mark < commits;
    if (isMerge) yield made(mark++, "topic", `from :${tip}\n`);
    yield made(mark, "main", `from :${tip}\n${isMerge ? `merge :${mark - 1}\n` : ""}`);
  }
}

/** Sets one app after another to these commits' builds. */
function builds(ids: string[], host: string): Files[] {
  return ids.map((id, index) => {
    const text = deployment(index % APPS, 0).replace("registry.example", host);
    return { [`apps/app-${index % APPS}.yaml`]: text.replace(":1.0.0", `:sha-${id}`) };
  });
}

function fleetOf(source: string, changes: Files[]): Promise<string> {
  const policy = { ".highwater.yaml": `sources: [{repository: "${source}"}]\n` };
  return imported(
    "fleet",
    [policy, ...changes].map((files, index) => commit(START + index * 120, files)),
  );
}

/** The same history, in which nothing is looked up. */
async function withoutEvidence(fleet: string): Promise<string> {
  return (await clientOf(fleet, [{ ".highwater.yaml": "order: none\n" }])).client;
}

async function pushRow(source: string, ids: string[], rounds: number): Promise<Row> {
  let requests = 0;
  const registry = createServer(({ url = "" }, response) => {
    requests++;
    const type = "application/vnd.oci.image.manifest.v1+json";
    response.writeHead(200, { "content-type": type, "docker-content-digest": `sha256:${hash("sha256", url)}` }).end();
  });
  await once(registry.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(registry.address() as AddressInfo).port}`;
  const changes = builds(ids.slice(-(1000 + WARM_UP + rounds)), host);
  const fleet = await fleetOf(source, changes.slice(0, 1000));
  const plain = await withoutEvidence(fleet);
  const [client, plainClient] = [
    await clientOf(fleet, changes.slice(1000)),
    await clientOf(plain, changes.slice(1000)),
  ];
  const [asking, silent, earlier] = [targetOf(client, copyOf(fleet)), targetOf(plainClient, plain), copyOf(fleet)];
  const flags = ["--allow-source", source, "--allow-registry", host];
  const services = [await startService(undefined, undefined, flags), await startService()] as const;
  for (const gitDir of [asking.gitDir, earlier]) await services[0].install(gitDir, "--deadline", "60s");
  await services[1].install(silent.gitDir);
  await sleep(15_000);
  // Another repository takes each image first, which leaves the registry's answer in the cache.
  await pushInTurns([asking, silent], rounds, async (round) => {
    await must("git", pushArgs(client.client, earlier, at(client.ids, round)));
    await sleep(400);
  });
  for (const service of services) await service.stop();
  registry.close();
  if (requests !== WARM_UP + rounds) throw new Error(`${WARM_UP + rounds} images took ${requests} requests`);
  const measure = "A push with a source and a registry whose answers are cached, against one with neither";
  return versus(measure, median(asking.times), median(silent.times), 1.2);
}

async function replayRow(source: string, ids: string[], size: string, deployed: number, rounds: number): Promise<Row> {
  const every = Math.floor(ids.length / deployed);
  const built = ids.filter((_, index) => index % every === 0).slice(0, deployed);
  // The last build is late, which shows that the source was read.
  const fleet = await fleetOf(source, builds([...built, at(ids, 1)], "registry.example"));
  const plain = await withoutEvidence(fleet);
  const args = ["replay", "-C", fleet, "--allow-source", source];
  const { text } = await highwater([...args, "--format", "jsonl"]);
  if (!text.includes("commits before")) throw new Error(`replay found no late build: ${text}`);
  const costs = await sideBySide(rounds, {
    asking: () => highwater(args),
    silent: () => highwater(["replay", "-C", plain]),
  });
  const measure = `\`replay\` of ${deployed.toLocaleString("en")} commits with a source of ${size}, against no source`;
  return versus(measure, costs.asking.seconds * 1000, costs.silent.seconds * 1000, 1.5);
}

export async function benchEvidence({ commits = 100_000, rounds = 150, historyRounds = 5 }: Options): Promise<Row[]> {
  const source = await imported("source", sourceHistory(commits));
  const ids = (await git(source, "rev-list", "--first-parent", "--reverse", "main")).split("\n");
  const size = Number(await git(source, "rev-list", "--count", "main")).toLocaleString("en");
  return [
    await pushRow(source, ids, rounds),
    await replayRow(source, ids, size, commits / 5, historyRounds),
    await replayRow(source, ids, size, commits / 50, historyRounds),
  ];
}
