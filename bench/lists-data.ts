import { randomUUID } from "node:crypto";
import { orderText } from "../service/core/pin-state/drift.ts";
import type { Database } from "../service/infra/store/database.ts";
import { type NewDecision, saveDecision } from "../service/infra/store/decision-store.ts";
import { idOf, pinId } from "../service/infra/store/ids.ts";
import { imageColumnsOf } from "../service/infra/store/image-store.ts";
import { at } from "./support.ts";

type Finding = NewDecision["findings"][number];
type Place = Required<Pick<Finding, "file" | "line" | "pin" | "image">>;

export const SPAN_MS = 80 * 86_400_000;
export const REPOSITORIES = Array.from({ length: 20 }, (_, n) => `@forge/platform/fleet-${n}`);
const PINS_EACH = 500;
const WRITERS = ["flux-east", "flux-west", "flux-north", "renovate", "ci", "operator", "developer"];
const RULES: Finding["rule"][] = ["window", "window", "downgrade", "downgrade", "flap", "hold"];

const commitId = (...parts: unknown[]): string => `${idOf(parts)}${idOf(parts, 1)}`.slice(0, 40);

function placeOf(n: number): Place {
  const app = `service-${n % 100}`;
  const file = `clusters/region-${Math.floor(n / 100)}/apps/${app}/release.yaml`;
  return { file, line: 21, pin: `HelmRelease/${app}/spec.values.image`, image: `registry.example/shop/${app}` };
}

/** Half go to one repository, one in six is a refusal, most change a few pins, and one in a hundred changes 25. */
function decisionOf(n: number, time: number): NewDecision {
  const pick = (what: string, size: number): number => Number.parseInt(idOf(n, what).slice(0, 8), 16) % size;
  const name = at(WRITERS, pick("writer", WRITERS.length));
  const [first, automation, tip] = [pick("pin", PINS_EACH), !/^(operator|developer)$/.test(name), commitId(n)];
  const changes = Array.from({ length: n % 100 === 0 ? 25 : at([1, 1, 1, 2, 4], n % 5) }, (_, index) => ({
    ...placeOf((first + index) % PINS_EACH),
    from: `1.${n}.0`,
    to: `1.${n}.1`,
  }));
  const findings = (pick("verdict", 6) === 0 ? changes.splice(0, 1) : []).map(
    (change): Finding => ({
      ...change,
      rule: at(RULES, pick("rule", RULES.length)),
      level: "refuse",
      commit: tip,
      automation,
      writer: name,
      time: new Date(time).toISOString(),
      message: `${change.from} was set 7s ago by flux-east in ${tip.slice(0, 7)}.`,
      remedy: 'To roll back on purpose, add the line "Rollback: <reason>" to the commit message.',
    }),
  );
  return {
    id: randomUUID(),
    repository: at(REPOSITORIES, n % 2 ? 0 : pick("repository", REPOSITORIES.length)),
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

export async function fill(database: Database, count: number, now: number): Promise<void> {
  for (const repository of REPOSITORIES) {
    await database
      .insertInto("repositories")
      .values({ name: repository, host: "forge", default_branch: "main" })
      .execute();
    const pins = Array.from({ length: PINS_EACH }, (_, n) => {
      const { pin: key, ...place } = placeOf(n);
      const state = {
        kind: "image" as const,
        tag: "1.2.0",
        digest: "",
        floor: "1.2.0",
        below_floor: Number(n === 0),
        holds: "[]",
        ...imageColumnsOf("image", place.image),
        tag_order: orderText("auto", {}, undefined),
      };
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
    const alert = {
      id: decision.id,
      repository: decision.repository,
      key: decision.id,
      event: "stuck",
      sent: 1,
    } as const;
    const text = "flux-west has been refused on main for 10m.";
    await database
      .insertInto("alerts")
      .values({ ...alert, since: time, cleared: time + 60_000, text, details: '{"branch":"main"}' })
      .execute();
  }
}
