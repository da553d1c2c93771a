import type { Finding, PassingChange, RuleId, Verdict } from "../../core/judge/finding.ts";
import type { DecisionDetails, NewDecision } from "../../infra/store/decision-store.ts";
import { pinId } from "../../infra/store/ids.ts";
import {
  afterCursor,
  columnContains,
  DEFAULT_PAGE_SIZE,
  inScope,
  isoTime,
  lowerCaseContains,
  type Page,
  type PageRequest,
  pageOf,
  type Viewer,
} from "../../infra/store/paging.ts";
import type { Tables } from "../../infra/store/schema.ts";

export type ChangeView = PassingChange & { pinId: string };

export interface DecisionView {
  id: string;
  repository: string;
  branch: string;
  verdict: Verdict;
  source: NewDecision["source"];
  /** When it was first and last made, and how often. */
  time: string;
  lastTime: string;
  count: number;
  /** Null until the host shows it. */
  landed: boolean | null;
  writer: { id: string; label: string; name: string; email: string; pusher: string | null; automation: boolean };
  base: string | null;
  commit: string;
  pullRequest: number | null;
  /** The blob of the policy file, or "defaults". */
  policyVersion: string;
  message: string | null;
  findings: (Finding & { pinId: string })[];
  /** The changes that passed: `changes` if the push was accepted, else `heldUp`. */
  changes: ChangeView[];
  heldUp: ChangeView[];
}

export interface DecisionFilter extends PageRequest {
  repository?: string;
  branch?: string;
  verdict?: Verdict;
  rule?: RuleId;
  /** A writer's id, or part of its label. */
  writer?: string;
  /** Part of an image's name or a file's path, or a pin's id. */
  place?: string;
  /** Milliseconds. */
  since?: number;
  until?: number;
}

export function withPinIds<T extends { file: string; pin?: string }>(
  repository: string,
  branch: string,
  places: T[],
): (T & { pinId: string })[] {
  return places.map((place) => ({ ...place, pinId: pinId(repository, branch, place.file, place.pin ?? "") }));
}

function viewOf(row: Tables["decisions"]): DecisionView {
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
    policyVersion: details.policy,
    message: details.message ?? null,
    findings: withPinIds(repository, branch, details.findings),
    changes: wentThrough ? changes : [],
    heldUp: wentThrough ? [] : changes,
  };
}

/** The most recently made or repeated first. */
export async function listDecisions(viewer: Viewer, filter: DecisionFilter = {}): Promise<Page<DecisionView>> {
  const { repository, branch, verdict, rule, writer, place, since, until, cursor, limit = DEFAULT_PAGE_SIZE } = filter;
  let query = viewer.database
    .selectFrom("decisions")
    .selectAll()
    .where(inScope(viewer))
    .where((where) => where.and({ repository, branch, verdict }))
    .where(afterCursor(cursor, { last_time: "number", id: "string" }, "<"));
  if (rule) query = query.where("rules", "like", `%,${rule},%`);
  if (writer)
    query = query.where((where) => where.or([where("writer_id", "=", writer), columnContains("writer", writer)]));
  if (place) query = query.where(lowerCaseContains("places", place));
  if (since !== undefined) query = query.where("last_time", ">=", since);
  if (until !== undefined) query = query.where("time", "<", until);
  const rows = await query
    .orderBy("last_time", "desc")
    .orderBy("id", "desc")
    .limit(limit + 1)
    .execute();
  return pageOf(rows, limit, (row) => [row.last_time, row.id], viewOf);
}

export async function findDecision(viewer: Viewer, id: string): Promise<DecisionView | undefined> {
  const row = await viewer.database
    .selectFrom("decisions")
    .selectAll()
    .where("id", "=", id)
    .where(inScope(viewer))
    .executeTakeFirst();
  return row && viewOf(row);
}
