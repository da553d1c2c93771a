import { sql } from "kysely";
import { rulesThatWouldRefuse } from "../../core/decisions/warnings.ts";
import { type Finding, type PassingChange, pinAddressOf, type Verdict } from "../../core/judge/finding.ts";
import type { SettingOrigin } from "../../core/policy/origins.ts";
import type { Writer } from "../../core/policy/types.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { RuleId } from "../../core/rules/index.ts";
import { placeMatches } from "./change-search.ts";
import type { Database } from "./database.ts";
import { idOf, writerId } from "./ids.ts";
import { inScope, isNotForgotten, mayRead, type Page, type RepositoryFilter, readPage, type Viewer } from "./paging.ts";
import { type PlaceFilter, placeColumnsOf } from "./place-search.ts";
import type { Tables } from "./schema.ts";
import { type WriterSearch, writerIdMatches } from "./writer-search.ts";
import { saveWriter } from "./writer-store.ts";

/** The facts of a decision. Those of a repeat replace them, and have the same writer, rules, pins and values. */
export interface DecisionDetails {
  author: { name: string; email: string };
  pusher?: string;
  key?: string;
  base?: string;
  /** Its `policyId`. */
  policy: string;
  /** Absent from what an earlier release stored. */
  settings?: SettingOrigin[];
  /** Why there is no verdict. */
  message?: string;
  pullRequest?: number;
  findings: Finding[];
  /** The changes that no rule refused. In a refused push they were held up. */
  changes: PassingChange[];
}

export interface NewDecision extends Omit<DecisionDetails, "author" | "pusher" | "key"> {
  id: string;
  repository: string;
  branch: string;
  tip: string;
  verdict: Verdict;
  /** A hook's answer, a check on a forge, or a push that had landed already. */
  source: "hook" | "check" | "landed";
  writer: Writer;
  automation: boolean;
  /** Whether it is waiting to land, as far as is known now. */
  isPending?: boolean;
  /** The pusher merged a pull request. */
  merged?: boolean;
}

export type DecisionRow = Tables["decisions"];

export interface DecisionFilter extends RepositoryFilter, PlaceFilter, WriterSearch {
  branch?: string;
  /** `warn` is the part of `accept` that has a warning. */
  verdict?: Verdict | "warn";
  rule?: RuleId;
  /** Milliseconds. */
  since?: number;
  until?: number;
}

/** The same refusal after a longer pause is a new decision. */
export const REPEAT_GAP_MS = 3 * 60 * 60_000;

/** Each costs an accepted push one query. */
const MAX_OUTLASTING = 20;

type Asked = Pick<NewDecision, "branch" | "verdict" | "source"> & Omit<DecisionDetails, "author">;

/** Flux makes a new commit for each retry, so a repeat is recognized by its changes, not by its commit id. */
function repeatKeyOf(decision: Asked, writer: string): string | null {
  const { branch, verdict, source, policy, message, pullRequest, findings, changes } = decision;
  if (source === "landed" || (source === "hook" && verdict === "accept")) return null;
  const asked = [...findings, ...changes].map((it) => {
    return ["rule" in it && it.rule, it.file, it.pin, it.from, it.to, it.digest ?? ""];
  });
  return idOf(writer, branch, verdict, source, policy, message, pullRequest, asked);
}

/**
 * The open refusals that outlast their writer's accepted push. Renovate and Image Updater push each update by itself, so
 * one that lands says nothing of another. That shows when a refusal comes back after an accepted push. From then on, only
 * a push of one of its pins ends it.
 */
async function outlasting(database: Database, accepted: NewDecision, writer: string, now: number): Promise<string[]> {
  const { repository, branch } = accepted;
  const refusals = database
    .selectFrom("decisions")
    .select(["id", "time", "repeat_key", "pin_ids", "details"])
    .where((where) => where.and({ repository, writer_id: writer, branch, source: "hook", verdict: "refuse" }));
  const recent = refusals.where("repeat_key", "is not", null).where("last_time", ">=", now - REPEAT_GAP_MS);
  const open = await recent.orderBy("last_time", "desc").limit(MAX_OUTLASTING).execute();
  if (open.length === 0) return [];
  const pushed = new Set([...accepted.findings, ...accepted.changes].map(pinAddressOf));
  const ids: string[] = [];
  for (const { id, time, repeat_key, pin_ids, details } of open) {
    const { findings, changes }: DecisionDetails = JSON.parse(details);
    if ([...findings, ...changes].some((it) => pushed.has(pinAddressOf(it)))) continue;
    const earlier = await refusals
      .where("repeat_key", "is", null)
      .where("pin_ids", "=", pin_ids)
      .where((where) => where.between("last_time", time - REPEAT_GAP_MS, time))
      .orderBy("last_time", "desc")
      .limit(1)
      .executeTakeFirst();
    const asked = earlier && { ...JSON.parse(earlier.details), branch, source: "hook", verdict: "refuse" };
    if (asked && repeatKeyOf(asked, writer) === repeat_key) ids.push(id);
  }
  return ids;
}

/** Returns the stored decision's id, which for a repeat is that of the first. Call it in a transaction. */
export async function saveDecision(database: Database, decision: NewDecision, now: number): Promise<string> {
  const {
    id,
    repository,
    branch,
    tip,
    verdict,
    source,
    writer,
    automation,
    merged = false,
    isPending = verdict !== "refuse",
    ...rest
  } = decision;
  const { name, email, pusher, key } = writer;
  const writer_id = writerId(repository, writer);
  const repeat_key = repeatKeyOf(decision, writer_id);
  const open = database.updateTable("decisions").set({ repeat_key: null });
  if (repeat_key)
    await open
      .where("repeat_key", "=", repeat_key)
      .where("last_time", "<", now - REPEAT_GAP_MS)
      .execute();
  else {
    const kept = await outlasting(database, decision, writer_id, now);
    await open
      .where((where) => where.and({ repository, writer_id, branch, source: "hook" }))
      .where("repeat_key", "is not", null)
      .$if(kept.length > 0, (query) => query.where("id", "not in", kept))
      .execute();
  }

  const details: DecisionDetails = { author: { name, email }, pusher, key, ...rest };
  const landed = { landed: 1, check: null, hook: isPending ? null : 0 }[source];
  const warnings = verdict === "accept" ? rest.findings.filter(({ level }) => level === "warn") : [];
  const latest = {
    last_time: now,
    warned: Number(warnings.length > 0),
    would_refuse: rulesThatWouldRefuse(warnings).join(",") || null,
    tip,
    ...placeColumnsOf(repository, branch, [...rest.findings, ...rest.changes]),
    details: JSON.stringify(details),
  };
  const saved = await database
    .insertInto("decisions")
    .values({
      id,
      repository,
      branch,
      time: now,
      count: 1,
      verdict,
      source,
      landed,
      repeat_key,
      rules: `,${[...new Set(rest.findings.map(({ rule }) => rule))].join(",")},`,
      writer_id,
      writer: writerLabel(writer),
      automation: Number(automation),
      ...latest,
    })
    .onConflict((conflict) => conflict.column("repeat_key").doUpdateSet({ ...latest, count: sql`decisions.count + 1` }))
    .returning("id")
    .executeTakeFirstOrThrow();
  const counts = source === "check" ? {} : verdict === "accept" ? { accepted: 1 } : { refused: 1 };
  await saveWriter(database, repository, writer, { automation, lastPush: now, merged, ...counts });
  return saved.id;
}

/** Hook refusals that no accepted push of their writer has ended. */
export function openRefusals(database: Database, repository: string, since: number): Promise<DecisionRow[]> {
  return database
    .selectFrom("decisions")
    .selectAll()
    .where((where) => where.and({ repository, source: "hook" }))
    .where("repeat_key", "is not", null)
    .where("last_time", ">", since)
    .orderBy("last_time", "desc")
    .limit(2000)
    .execute();
}

/** The most recently made or repeated first. */
export async function selectDecisions(viewer: Viewer, filter: DecisionFilter): Promise<Page<DecisionRow>> {
  const { repository, branch, verdict, rule, writer, place, since, until } = filter;
  let query = viewer.database
    .selectFrom("decisions")
    .selectAll()
    .where(mayRead(viewer))
    .where((where) => where.and({ repository, branch }));
  // A literal, since a partial index serves no parameter.
  if (verdict === "warn") query = query.where("warned", "=", sql.lit(1));
  else if (verdict) query = query.where("verdict", "=", verdict);
  if (rule) query = query.where("rules", "like", `%,${rule},%`);
  if (writer) query = query.where(await writerIdMatches(viewer, writer, "writer_id"));
  if (place) query = query.where(await placeMatches(viewer, place));
  if (since !== undefined) query = query.where("last_time", ">=", since);
  if (until !== undefined) query = query.where("time", "<", until);
  // Last, since a filter that matches nothing reads every row, and this one seldom rules any out.
  return readPage(query.where(isNotForgotten()), { last_time: "number", id: "string" }, "desc", filter);
}

export function findDecisionRow(viewer: Viewer, id: string): Promise<DecisionRow | undefined> {
  return viewer.database
    .selectFrom("decisions")
    .selectAll()
    .where("id", "=", id)
    .where(inScope(viewer))
    .executeTakeFirst();
}
