import { type Dialect, PostgresDialect } from "kysely";
import pg from "pg";

const BIGINT = 20;

export function postgresDialect(url: string): Dialect {
  const pool = new pg.Pool({
    connectionString: url,
    max: 10,
    connectionTimeoutMillis: 3000,
    keepAlive: true,
    types: {
      // Times and counts all fit a number, which is what SQLite gives.
      getTypeParser: ((id: number) =>
        id === BIGINT ? Number : pg.types.getTypeParser(id)) as typeof pg.types.getTypeParser,
    },
  });
  // A broken connection fails its query, if it has one, and is replaced. Unheard, it would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return new PostgresDialect({ pool });
}
