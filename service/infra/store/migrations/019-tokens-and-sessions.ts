import { createTable, type UntypedDatabase } from "./tables.ts";

/** Adds the list of tokens, and the sessions of those who signed in through a provider. */
export async function up(database: UntypedDatabase): Promise<void> {
  await createTable(database, "tokens", ["id"], {
    id: "text",
    role: "text",
    "user_name?": "text",
    "repository?": "text",
    is_glob: "integer",
    "host?": "text",
    made: "bigint",
    "expires?": "bigint",
  });
  await createTable(database, "sessions", ["id"], {
    id: "text",
    user_name: "text",
    group_names: "text",
    expires: "bigint",
  });
}
