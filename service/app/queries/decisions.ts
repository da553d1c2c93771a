import { retoldFinding } from "../../core/decisions/retold.ts";
import { isoTime } from "../../core/format/values.ts";
import type { Verdict } from "../../core/judge/finding.ts";
import { kindOf, type PinKind } from "../../core/pins/kind.ts";
import { partsOfPolicyId } from "../../core/policy-file/in-force.ts";
import {
  type DecisionDetails,
  type DecisionFilter,
  type DecisionRow,
  findDecisionRow,
  type NewDecision,
  selectDecisions,
} from "../../infra/store/decision-store.ts";
import { pinId } from "../../infra/store/ids.ts";
import type { Page, Viewer } from "../../infra/store/paging.ts";
import { namesFor, type Unnamed } from "./repository-names.ts";
import { withSalvageStates } from "./salvage.ts";
import type { DecisionView } from "./schemas/decisions.ts";

export function withPinIds<T extends { file: string; pin?: string; kind?: PinKind }>(
  repository: string,
  branch: string,
  places: T[],
): (T & { pinId: string; kind: PinKind })[] {
  return places.map((place) => ({
    ...place,
    kind: kindOf(place),
    pinId: pinId(repository, branch, place.file, place.pin ?? ""),
  }));
}

export function decisionView(row: DecisionRow): Unnamed<DecisionView> {
  const { id, repository, branch, count } = row;
  const details: DecisionDetails = JSON.parse(row.details);
  const changes = withPinIds(repository, branch, details.changes);
  const wentThrough = row.verdict === "accept" || row.landed === 1;
  return {
    id,
    repository,
    branch,
    verdict: row.verdict as Verdict,
    source: row.source as NewDecision["source"],
    time: isoTime(row.time),
    lastTime: isoTime(row.last_time),
    count,
    landed: row.landed === null ? null : row.landed === 1,
    writer: {
      id: row.writer_id,
      label: row.writer,
      ...details.author,
      pusher: details.pusher ?? null,
      automation: row.automation === 1,
    },
    base: details.base ?? null,
    commit: row.tip,
    pullRequest: details.pullRequest ?? null,
    ...partsOfPolicyId(details.policy),
    settings: details.settings ?? null,
    message: details.message ?? null,
    findings: withPinIds(repository, branch, details.findings.map(retoldFinding)),
    changes: wentThrough ? changes : [],
    heldUp: wentThrough ? [] : changes,
  };
}

async function shown(viewer: Viewer, rows: DecisionRow[]): Promise<DecisionView[]> {
  const names = await namesFor(viewer);
  return (await withSalvageStates(viewer.database, rows.map(decisionView))).map((view) => names.show(view));
}

/** The most recently made or repeated first. */
export async function listDecisions(viewer: Viewer, filter: DecisionFilter = {}): Promise<Page<DecisionView>> {
  const { items, next } = await selectDecisions(viewer, filter);
  return { items: await shown(viewer, items), next };
}

export async function findDecision(viewer: Viewer, id: string): Promise<DecisionView | undefined> {
  const row = await findDecisionRow(viewer, id);
  return row && (await shown(viewer, [row]))[0];
}
