import { PostgresAdapter, sql } from "kysely";
import { createTable, type RawRow, rowsByKey, type UntypedDatabase } from "./tables.ts";

interface OldChange {
  before?: { file: string; key: string };
  after?: { file: string; key: string };
  declared?: string;
}

interface OldStep extends RawRow {
  seen?: true;
  changes: OldChange[];
}

interface OldSegment {
  repository: string;
  branch: string;
  ordinal: number;
  steps: string;
}

function stepsIn(json: string): OldStep[] {
  return (JSON.parse(json) as OldStep[]).map(({ landing, ...step }) => ({ ...step, autocommit: landing }));
}

/** `splitStep` as it was for this format. */
function split({ changes, unreadable, imagePolicies, policy, ...observed }: OldStep): [object, object] {
  const pins: Record<string, object> = {};
  const derived = changes.map(({ before, after, declared, ...rest }) => {
    const pin = after ?? before;
    const observation = observed.seen && declared !== undefined ? { ...rest, declared } : rest;
    if (Object.keys(observation).length > 0)
      pins[JSON.stringify([pin?.file, pin?.key, after !== undefined])] = observation;
    return { before, after, declared: observed.seen ? undefined : declared };
  });
  return [
    Object.keys(pins).length > 0 ? { ...observed, pins } : observed,
    { changes: derived, unreadable, imagePolicies, policy },
  ];
}

/** Stores what git can give again apart from what it cannot. `segments.steps` goes, so an older replica fails loudly. */
export async function up(database: UntypedDatabase): Promise<void> {
  const { schema } = database;
  await schema.alterTable("segments").renameTo("old_segments").execute();
  if (database.getExecutor().adapter instanceof PostgresAdapter) {
    await sql`alter table old_segments rename constraint segments_key to old_segments_key`.execute(database);
  }
  const place = { repository: "text", branch: "text", ordinal: "integer" } as const;
  await createTable(database, "segments", Object.keys(place), {
    ...place,
    "origin_branch?": "text",
    "origin_position?": "integer",
    length: "integer",
    observed: "text",
  });
  await createTable(database, "pin_changes", [...Object.keys(place), "generation"], {
    ...place,
    generation: "integer",
    reader_version: "integer",
    derived: "text",
  });
  await schema
    .createIndex("pin_changes_by_reader")
    .on("pin_changes")
    .columns(["repository", "reader_version"])
    .execute();
  await createTable(database, "rereads", ["repository"], { repository: "text", generation: "integer", time: "bigint" });

  const key = ["repository", "branch", "ordinal"] as const;
  for await (const rows of rowsByKey<OldSegment>(database, "old_segments", [...key], "steps")) {
    const segments: RawRow[] = [];
    const pinChanges: RawRow[] = [];
    for (const { steps, ...row } of rows) {
      const { repository, branch, ordinal } = row;
      const parts = stepsIn(steps).map(split);
      const [observed, derived] = [0, 1].map((side) => JSON.stringify(parts.map((it) => it[side])));
      segments.push({ ...row, length: parts.length, observed });
      pinChanges.push({ repository, branch, ordinal, generation: 0, reader_version: 1, derived });
    }
    await database.insertInto("segments").values(segments).execute();
    await database.insertInto("pin_changes").values(pinChanges).execute();
  }
  await schema.dropTable("old_segments").execute();

  await schema
    .alterTable("accepted_pushes")
    .addColumn("reader_version", "integer", (column) => column.notNull().defaultTo(1))
    .execute();
  for await (const rows of rowsByKey<{ id: string; steps: string }>(database, "accepted_pushes", ["id"], "steps")) {
    for (const { id, steps } of rows) {
      await database
        .updateTable("accepted_pushes")
        .set({ steps: JSON.stringify(stepsIn(steps)) })
        .where("id", "=", id)
        .execute();
    }
  }
}
