import { Socket } from "node:net";
import { CompiledQuery, type Dialect, PostgresDialect } from "kysely";
import pg from "pg";
import { UserError } from "../../core/errors.ts";

const BIGINT = 20;
const SILENCE_MS = 60_000;
/** A replica that vanishes in mid-transaction must not keep its locks. */
const SESSION_SETTINGS = CompiledQuery.raw("set idle_in_transaction_session_timeout = '20s'");

/** Throws if part of the password would be parsed as another part of the URL, and so be shown. */
export function withoutCredentials(url: string): string {
  // With a socket's folder in `?host=`, the URL itself names no host.
  const whole = url.replace("@/", "@localhost/");
  const parts = URL.canParse(whole) ? new URL(whole) : undefined;
  if (!parts || `${parts.pathname || parts.search}${parts.hash}`.includes("@")) {
    throw new UserError(
      "The database URL is malformed. Give postgres://USER:PASSWORD@HOST:PORT/NAME, with the password percent-encoded.",
    );
  }
  return `${parts.protocol}//${parts.host}${parts.pathname}`;
}

/** Without a timeout, a connection to a server that died silently would occupy the pool for many minutes. */
function socketWithTimeout(): Socket {
  const socket = new Socket();
  return socket.setTimeout(SILENCE_MS, () => socket.destroy(new Error("the database stopped answering")));
}

export function postgresDialect(url: string): Dialect {
  const pool = new pg.Pool({
    connectionString: url,
    max: 10,
    connectionTimeoutMillis: 3000,
    stream: socketWithTimeout,
    fallback_application_name: "highwater",
    types: {
      // Parse bigints as numbers, as SQLite does. All times and counts fit.
      getTypeParser: ((id: number) =>
        id === BIGINT ? Number : pg.types.getTypeParser(id)) as typeof pg.types.getTypeParser,
    },
  });
  // A broken connection fails its query, if any, and is replaced. With no listener, its error would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return new PostgresDialect({
    pool,
    onCreateConnection: async (it) => void (await it.executeQuery(SESSION_SETTINGS)),
  });
}
