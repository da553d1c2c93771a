import { type Dialect, SqliteAdapter, type SqliteDatabase, SqliteDialect } from "kysely";
import Libsql from "libsql";
import { codeOf } from "../../core/errors.ts";

/** SQLite can roll back a change of schema, so a crash in mid-migration need not leave half of one. */
class TransactionalAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl(): boolean {
    return true;
  }
}

class EmbeddedDialect extends SqliteDialect {
  override createAdapter(): SqliteAdapter {
    return new TransactionalAdapter();
  }
}

type Statement = ReturnType<SqliteDatabase["prepare"]>;

const MAX_PREPARED = 500;
/**
 * Takes the write lock up front. A transaction that starts as a reader fails, without waiting, if another process
 * writes.
 */
const BEGIN = "begin immediate";
const WAL_TRIES = 100;

/** Writes a consistent copy without blocking writers. */
export function snapshot(file: string, copy: string): void {
  const database = new Libsql(file);
  try {
    database.exec("PRAGMA busy_timeout = 5000");
    database.prepare("VACUUM INTO ?").run([copy]);
  } finally {
    database.close();
  }
}

/** Retries, since SQLite fails one of two processes that switch a new file at once, without waiting. */
function switchToWal(database: Libsql.Database): void {
  for (let tries = 1; ; tries++) {
    try {
      database.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (tries === WAL_TRIES || codeOf(error) !== "SQLITE_BUSY") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    }
  }
}

export function sqliteDialect(file: string): Dialect {
  const database = new Libsql(file);
  switchToWal(database);
  database.exec("PRAGMA busy_timeout = 5000; PRAGMA synchronous = NORMAL");
  const prepared = new Map<string, Statement>();
  const prepare = (sql: string): Statement => {
    const statement = database.prepare(sql === "begin" ? BEGIN : sql);
    // libsql keeps a statement that failed in its failed state.
    const guarded =
      <T>(call: (parameters: unknown[]) => T) =>
      (parameters: readonly unknown[]): T => {
        try {
          return call([...parameters]);
        } catch (error) {
          prepared.delete(sql);
          throw error;
        }
      };
    return {
      reader: statement.columns().length > 0,
      all: guarded((parameters) => statement.all(parameters)),
      run: guarded((parameters) => statement.run(parameters)),
      iterate: guarded((parameters) => statement.iterate(parameters)),
    };
  };
  return new EmbeddedDialect({
    database: {
      close: () => void database.close(),
      prepare(sql: string): Statement {
        if (prepared.size >= MAX_PREPARED) prepared.clear();
        const statement = prepared.get(sql) ?? prepare(sql);
        prepared.set(sql, statement);
        return statement;
      },
    },
  });
}
