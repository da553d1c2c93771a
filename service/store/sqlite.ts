import { type Dialect, SqliteAdapter, type SqliteDatabase, SqliteDialect } from "kysely";
import Libsql from "libsql";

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

export function sqliteDialect(file: string): Dialect {
  const database = new Libsql(file);
  database.exec("PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  const prepared = new Map<string, Statement>();
  const prepare = (sql: string): Statement => {
    const statement = database.prepare(sql);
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
