import type { Dialect, KyselyPlugin } from "kysely";

/**
 * Neither database can store NUL or a lone surrogate. Each is stored as this non-character followed by its hex code.
 */
const MARK = "\uffff";
const UNSTORABLE = /[\0\uffff\p{Surrogate}]/gu;
const MARKED = /\uffff([0-9a-f]{4})/g;

function toStored(value: unknown): unknown {
  if (typeof value === "string") {
    return value.replace(UNSTORABLE, (unit) => MARK + unit.charCodeAt(0).toString(16).padStart(4, "0"));
  }
  if (typeof value !== "number") return value;
  // Every number column holds integers, and PostgreSQL refuses anything else.
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Math.round(value), Number.MAX_SAFE_INTEGER));
}

/** A dialect that can store whatever a pusher typed. Use it with `restoreText`. */
export function storingAnyValue(dialect: Dialect): Dialect {
  return {
    createAdapter: () => dialect.createAdapter(),
    createDriver: () => dialect.createDriver(),
    createIntrospector: (database) => dialect.createIntrospector(database),
    createQueryCompiler: () => {
      const compiler = dialect.createQueryCompiler();
      return {
        compileQuery: (node, id) => {
          const query = compiler.compileQuery(node, id);
          return { ...query, parameters: query.parameters.map(toStored) };
        },
      };
    },
  };
}

export const restoreText: KyselyPlugin = {
  transformQuery: ({ node }) => node,
  transformResult: async ({ result }) => {
    for (const row of result.rows) {
      for (const column in row) {
        const value = row[column];
        if (typeof value !== "string" || !value.includes(MARK)) continue;
        row[column] = value.replace(MARKED, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
      }
    }
    return result;
  },
};
