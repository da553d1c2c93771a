import { createTable, rowsByKey, type UntypedDatabase } from "./tables.ts";

interface AlertRow {
  id: string;
  repository: string;
  event: string;
  since: number;
  text: string;
  details: string;
}

/** Adds operators' actions, and the audit list. That starts with the rollbacks and ended holds that alerts still show. */
export async function up(database: UntypedDatabase): Promise<void> {
  await createTable(database, "actions", ["repository", "id"], {
    repository: "text",
    id: "text",
    kind: "text",
    expires: "bigint",
    details: "text",
  });
  await createTable(database, "audit", ["id"], {
    id: "text",
    time: "bigint",
    "repository?": "text",
    "branch?": "text",
    event: "text",
    actor: "text",
    "reason?": "text",
    text: "text",
    "commit_id?": "text",
    "decision?": "text",
  });
  await database.schema.createIndex("audit_by_time").on("audit").columns(["time", "id"]).execute();
  for await (const alerts of rowsByKey<AlertRow>(database, "alerts", ["id"], "details")) {
    const rows = alerts
      .filter(({ event }) => event === "rollback" || event === "hold-ended")
      .map(({ id, repository, event, since, text, details }) => {
        const { branch, writer = "", commit = null } = JSON.parse(details);
        return { id, time: since, repository, branch, event, actor: writer, text, commit_id: commit };
      });
    if (rows.length > 0) await database.insertInto("audit").values(rows).execute();
  }
}
