// Times the API's lists over HTTP, on a service that holds many decisions. Run `npm run bench:lists`.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { pino } from "pino";
import { readSecret } from "../dist/auth/secret.js";
import { mintToken } from "../dist/auth/tokens.js";
import { startService } from "../dist/service.js";
import { openDatabase } from "../dist/store/database.js";
import { saveDecision } from "../dist/store/decision-store.js";
import { idOf, pinId } from "../dist/store/ids.js";

const TARGET_MS = 200;
const SPAN_MS = 80 * 86_400_000;
const REPOSITORIES = Array.from({ length: 20 }, (_, n) => `@forge/platform/fleet-${n}`);
const PINS_EACH = 500;
const WRITERS = ["flux-east", "flux-west", "flux-north", "renovate", "ci", "operator", "developer"];
const RULES = ["window", "window", "downgrade", "downgrade", "flap", "hold"];

const commitId = (...parts) => `${idOf(parts)}${idOf(parts, 1)}`.slice(0, 40);

function placeOf(n) {
  const app = `service-${n % 100}`;
  const file = `clusters/region-${Math.floor(n / 100)}/apps/${app}/release.yaml`;
  return { file, line: 21, pin: `HelmRelease/${app}/spec.values.image`, image: `registry.example/shop/${app}` };
}

/** Half go to one repository, one in six is a refusal, most change a few pins, and one in a hundred changes 25. */
function decisionOf(n, time) {
  const pick = (what, size) => Number.parseInt(idOf(n, what).slice(0, 8), 16) % size;
  const name = WRITERS[pick("writer", WRITERS.length)];
  const [first, automation, tip] = [pick("pin", PINS_EACH), !/^(operator|developer)$/.test(name), commitId(n)];
  const changes = Array.from({ length: n % 100 === 0 ? 25 : [1, 1, 1, 2, 4][n % 5] }, (_, index) => ({
    ...placeOf((first + index) % PINS_EACH),
    from: `1.${n}.0`,
    to: `1.${n}.1`,
  }));
  const findings = (pick("verdict", 6) === 0 ? changes.splice(0, 1) : []).map((change) => ({
    ...change,
    rule: RULES[pick("rule", RULES.length)],
    level: "refuse",
    commit: tip,
    automation,
    writer: name,
    time: new Date(time).toISOString(),
    message: `${change.from} was set 7s ago by flux-east in ${tip.slice(0, 7)}.`,
    remedy: 'To roll back on purpose, add the line "Rollback: <reason>" to the commit message.',
  }));
  return {
    id: randomUUID(),
    repository: REPOSITORIES[n % 2 ? 0 : pick("repository", REPOSITORIES.length)],
    branch: "main",
    base: commitId(n - 1),
    tip,
    verdict: findings.length > 0 ? "refuse" : "accept",
    source: "hook",
    writer: { name, email: `${name}@example.test`, pusher: name },
    automation,
    policy: commitId("policy"),
    findings,
    changes,
  };
}

async function fill(database, count, now) {
  for (const repository of REPOSITORIES) {
    await database
      .insertInto("repositories")
      .values({ name: repository, host: "forge", default_branch: "main" })
      .execute();
    const pins = Array.from({ length: PINS_EACH }, (_, n) => {
      const { pin: key, ...place } = placeOf(n);
      const state = { tag: "1.2.0", digest: "", floor: "1.2.0", below_floor: Number(n === 0), holds: "[]" };
      const id = pinId(repository, "main", place.file, key);
      return { id, repository, branch: "main", key, ...place, ...state, changed: now, writer: "flux-east" };
    });
    await database.insertInto("pins").values(pins).execute();
  }
  for (let n = 0; n < count; n++) {
    const time = Math.round(now - SPAN_MS * (1 - n / count));
    const decision = decisionOf(n, time);
    await saveDecision(database, decision, time);
    if (n % 100 > 0) continue;
    const alert = { id: decision.id, repository: decision.repository, key: decision.id, event: "stuck", sent: 1 };
    const text = "flux-west has been refused on main for 10m.";
    await database
      .insertInto("alerts")
      .values({ ...alert, since: time, cleared: time + 60_000, text, details: '{"branch":"main"}' })
      .execute();
  }
}

function casesOf(now, { id, writer }, oldCursor) {
  const [busiest] = REPOSITORIES;
  const daysAgo = (days) => new Date(now - days * 86_400_000).toISOString();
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

/** Gives `{name, items, medianMs, slowestMs}` for each request. */
export async function benchLists({ decisions = 100_000, rounds = 7, database: databaseUrl } = {}) {
  const data = mkdtempSync(join(tmpdir(), "highwater-bench-"));
  const now = Date.now();
  let service;
  try {
    const options = { data, database: databaseUrl, listen: "127.0.0.1:0", maxRequestSize: 1 << 20 };
    const database = await openDatabase(options);
    await database.transaction().execute((transaction) => fill(transaction, decisions, now));
    await database.destroy();
    service = await startService(options, pino({ level: "silent" }));
    const get = async (path, scope) => {
      const headers = { authorization: `Bearer ${mintToken(readSecret({ data }), { role: "viewer", ...scope })}` };
      const start = performance.now();
      const response = await fetch(`${service.url}/api/v1${path}`, { headers });
      const body = await response.json();
      if (!response.ok) throw new Error(`${path}: ${body.error}`);
      return { body, ms: performance.now() - start };
    };
    const { body: old } = await get(`/decisions?limit=1&until=${new Date(now - SPAN_MS * 0.99).toISOString()}`);
    const results = [];
    for (const [name, path, scope] of casesOf(now, old.items[0], old.next)) {
      const runs = [];
      while (runs.length < rounds) runs.push(await get(path, scope));
      const times = runs.map(({ ms }) => Math.round(ms)).sort((a, b) => a - b);
      results.push({
        name,
        items: runs[0].body.items?.length ?? 1,
        medianMs: times[rounds >> 1],
        slowestMs: times.at(-1),
      });
    }
    return results;
  } finally {
    await service?.stop();
    rmSync(data, { recursive: true, force: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const results = await benchLists();
  console.table(results);
  if (results.some(({ medianMs }) => medianMs >= TARGET_MS)) process.exitCode = 1;
}
