import { createHash } from "node:crypto";
import { sql } from "kysely";
import { rulesThatWouldRefuse } from "../../../core/decisions/warnings.ts";
import { changeBetween, type Finding, type PassingChange } from "../../../core/judge/finding.ts";
import type { PlacedPin } from "../../../core/pins/types.ts";
import { writerLabel } from "../../../core/policy/writers.ts";
import { rowsByKey, type UntypedDatabase } from "./tables.ts";

type Row = Record<"id" | "repository" | "branch", string>;
type DecisionRow = Row & Record<"verdict" | "details", string>;
type BatchRow = Row & Record<"landed" | "left_out", string>;
type QueuedRow = Row & Record<"writer" | "updates", string>;

/**
 * Keeps ids, names and versions apart for filters, also of what landed or waits, and marks the decisions with warnings.
 * All of it is worked out from what the rows hold.
 */
export async function up(database: UntypedDatabase): Promise<void> {
  const { schema } = database;
  for (const table of ["decisions", "batches", "queued_updates"]) {
    for (const name of ["versions", "pin_ids", ...(table === "decisions" ? [] : ["places", "labels"])]) {
      await schema
        .alterTable(table)
        .addColumn(name, "text", (column) => column.notNull().defaultTo(""))
        .execute();
    }
  }
  await schema
    .alterTable("decisions")
    .addColumn("warned", "integer", (column) => column.notNull().defaultTo(0))
    .execute();
  await schema.alterTable("decisions").addColumn("would_refuse", "text").execute();

  await fill<DecisionRow>(database, "decisions", ["id"], "details", ofDecision);
  await fill<BatchRow>(database, "batches", ["repository", "id"], "landed", ofBatch);
  await fill<QueuedRow>(database, "queued_updates", ["repository", "id"], "updates", ofQueued);

  await sql`create index decisions_warned on decisions (last_time, id) where warned = 1`.execute(database);
  await sql`create index decisions_would_refuse on decisions (repository, writer_id, would_refuse, last_time)
    where would_refuse is not null`.execute(database);
}

function lines(items: Iterable<string>): string {
  return ["", [...new Set(items)].join("\n").toLowerCase(), ""].join("\n");
}

/** The format as it is now, whatever becomes of `placeColumnsOf`. */
function searched(repository: string, branch: string, changes: (Finding | PassingChange)[]): object {
  const [places, versions, ids]: [string[], string[], string[]] = [[], [], []];
  for (const { file, pin = "", image, from, fromDigest, to, digest } of changes) {
    places.push(file, image);
    for (const [tag, hash = ""] of [
      [from, fromDigest],
      [to, digest],
    ]) {
      versions.push(`/${image}:${tag}@${hash}`, ...(hash ? [`/${image}@${hash}`] : []));
    }
    ids.push(
      createHash("sha256")
        .update(JSON.stringify([repository, branch, file, pin]))
        .digest("hex")
        .slice(0, 24),
    );
  }
  return { places: lines(places), versions: lines(versions), pin_ids: lines(ids) };
}

function ofDecision({ repository, branch, verdict, details }: DecisionRow): object {
  const { findings, changes }: { findings: Finding[]; changes: PassingChange[] } = JSON.parse(details);
  const warnings = findings.filter(({ level }) => level === "warn" && verdict === "accept");
  return {
    ...searched(repository, branch, [...findings, ...changes]),
    warned: sql.lit(Number(warnings.length > 0)),
    would_refuse: rulesThatWouldRefuse(warnings).join(",") || null,
  };
}

function ofBatch({ repository, branch, landed, left_out }: BatchRow): object {
  const changes: (PassingChange & { writer: string })[] = [...JSON.parse(landed), ...JSON.parse(left_out)];
  return { ...searched(repository, branch, changes), labels: lines(changes.map(({ writer }) => writer)) };
}

function ofQueued({ repository, branch, writer, updates }: QueuedRow): object {
  const all: { before: PlacedPin; after: PlacedPin; refusal?: string }[] = JSON.parse(updates);
  const changes = all.flatMap(({ before, after, refusal }) => (refusal ? [] : changeBetween(before, after)));
  return { ...searched(repository, branch, changes), labels: lines([writerLabel(JSON.parse(writer))]) };
}

/** Sets the columns that `columnsOf` gives on every row, with one statement for many rows. */
async function fill<Stored extends Row>(
  database: UntypedDatabase,
  table: string,
  key: (keyof Row)[],
  bulk: keyof Stored & string,
  columnsOf: (row: Stored) => object,
): Promise<void> {
  for await (const rows of rowsByKey<Stored>(database, table, key, bulk)) {
    const filled = rows.map((row) => ({ ...Object.fromEntries(key.map((it) => [it, row[it]])), ...columnsOf(row) }));
    // Both databases call the columns of a list of values column1, column2 and so on.
    const pairs = Object.keys(filled[0] ?? {}).map((name, index) => [name, `fresh.column${index + 1}`] as const);
    const set = pairs.slice(key.length).map(([name, value]) => sql`${sql.id(name)} = ${sql.ref(value)}`);
    const same = pairs.slice(0, key.length).map(([name, value]) => sql`${sql.id(table, name)} = ${sql.ref(value)}`);
    const values = filled.map((row) => sql`(${sql.join(Object.values(row))})`);
    await sql`update ${sql.id(table)} set ${sql.join(set)}
      from (values ${sql.join(values)}) as fresh where ${sql.join(same, sql` and `)}`.execute(database);
  }
}
