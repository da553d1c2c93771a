// Times the API's lists over HTTP, on a service that holds many decisions.
import { readSecret } from "../service/infra/auth/secret.ts";
import { mintToken, type TokenClaims } from "../service/infra/auth/tokens.ts";
import { openDatabase } from "../service/infra/store/database.ts";
import { fill, REPOSITORIES, SPAN_MS } from "./lists-data.ts";
import { at, median, newDataFolder, type Options, type Row, row, startService } from "./support.ts";

export const TARGET_MS = 200;
const DECISIONS = 100_000;

type Scope = Omit<TokenClaims, "role">;
type Case = [name: string, path: string, scope?: Scope];

/** What is read of a listed decision. */
interface Item {
  id: string;
  writer: { id: string };
}

interface Answer {
  body: { items?: Item[]; next?: string | null; error?: string };
  ms: number;
}

interface ListOptions {
  decisions?: number;
  rounds?: number;
  /** A URL. By default the database is a file. */
  database?: string;
}

interface Timing {
  name: string;
  items: number;
  medianMs: number;
  slowestMs: number;
}

function casesOf(now: number, { id, writer }: Item, oldCursor: string): Case[] {
  const [busiest] = REPOSITORIES;
  const daysAgo = (days: number): string => new Date(now - days * 86_400_000).toISOString();
  return [
    ["decisions", "/decisions"],
    ["decisions, 500 a page", "/decisions?limit=500"],
    ["decisions, a page near the end", `/decisions?cursor=${oldCursor}`],
    ["decisions by repository", `/decisions?repository=${REPOSITORIES[7]}`],
    ["decisions by verdict", "/decisions?verdict=refuse"],
    ["decisions by rule", "/decisions?rule=hold"],
    ["decisions by writer", `/decisions?writer=${writer.id}`],
    ["decisions by place", "/decisions?place=region-3/apps/service-42/"],
    ["decisions of one old day", `/decisions?since=${daysAgo(71)}&until=${daysAgo(70)}`],
    ["decisions, a host's token", "/decisions", { host: "forge" }],
    ["no match: branch", "/decisions?branch=none"],
    ["no match: rule", "/decisions?rule=throttle"],
    ["no match: writer", "/decisions?writer=nobody"],
    ["no match: place", "/decisions?place=registry.example/none"],
    ["no match: until", `/decisions?until=${daysAgo(100)}`],
    ["no match: verdict and place", "/decisions?verdict=accept&place=none"],
    ["no match: place, a repository's token", "/decisions?place=none", { repository: busiest }],
    ["no match: place, a host's token", "/decisions?place=none", { host: "forge" }],
    ["no match: another host's token", "/decisions", { host: "other" }],
    ["one decision", `/decisions/${id}`],
    ["repositories", "/repositories"],
    ["pins", "/pins"],
    ["no match: pins by place", "/pins?place=none"],
    ["writers", "/writers"],
    ["alerts", "/alerts"],
    ["status", "/status"],
  ];
}

export async function timeLists({ decisions = DECISIONS, rounds = 7, database: url }: ListOptions): Promise<Timing[]> {
  const [data, now] = [newDataFolder(), Date.now()];
  const database = await openDatabase({ data, database: url });
  await database.transaction().execute((transaction) => fill(transaction, decisions, now));
  await database.destroy();
  const service = await startService(data, url);
  const get = async (path: string, scope?: Scope): Promise<Answer> => {
    const headers = { authorization: `Bearer ${mintToken(readSecret({ data }), { role: "viewer", ...scope })}` };
    const start = performance.now();
    const response = await fetch(`${service.url}/api/v1${path}`, { headers });
    const body = (await response.json()) as Answer["body"];
    if (!response.ok) throw new Error(`${path}: ${body.error}`);
    return { body, ms: performance.now() - start };
  };
  try {
    const { body: old } = await get(`/decisions?limit=1&until=${new Date(now - SPAN_MS * 0.99).toISOString()}`);
    if (!old.items || !old.next)
      throw new Error("Too few decisions for a page near the end. Give --decisions 200 or more.");
    const results: Timing[] = [];
    for (const [name, path, scope] of casesOf(now, at(old.items, 0), old.next)) {
      const runs: Answer[] = [];
      while (runs.length < rounds) runs.push(await get(path, scope));
      const times = runs.map(({ ms }) => Math.round(ms));
      results.push({
        name,
        items: at(runs, 0).body.items?.length ?? 1,
        medianMs: median(times),
        slowestMs: Math.max(...times),
      });
    }
    return results;
  } finally {
    await service.stop();
  }
}

export async function benchLists({ decisions = DECISIONS }: Options): Promise<Row[]> {
  const results = await timeLists({ decisions });
  const { name, medianMs } = results.reduce((slowest, next) => (next.medianMs > slowest.medianMs ? next : slowest));
  const measure = `The API's slowest list, with ${decisions.toLocaleString("en")} decisions`;
  return [row(measure, `${medianMs} ms (${name})`, `${TARGET_MS} ms`, medianMs < TARGET_MS)];
}
