import { type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import { UserError } from "../../core/errors.ts";
import type { Database } from "./database.ts";
import type { Tables } from "./schema.ts";

/** Every list query takes a viewer, so that none can return a repository outside the reader's scope. */
export interface Viewer {
  database: Database;
  /** At most one of these is set. With none, it is every repository. */
  scope: { repository?: string; host?: string; names?: string[] };
}

export interface PageRequest {
  limit?: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export interface RepositoryFilter extends PageRequest {
  repository?: string;
}

export interface Page<T> {
  items: T[];
  /** Null on the last page. */
  next: string | null;
}

export const DEFAULT_PAGE_SIZE = 50;

export class BadCursor extends UserError {}

/** Whether the repository that `column` names is one that the viewer may see, and that has not been forgotten. */
export function inScope(viewer: Viewer, column = "repository"): RawBuilder<boolean> {
  return sql`(${mayRead(viewer, column)} and ${isNotForgotten(column)})`;
}

export function isNotForgotten(column = "repository"): RawBuilder<boolean> {
  return sql`${sql.ref(column)} not in (select name from repositories where forgotten > 0)`;
}

/** As `inScope`, for the audit list, which outlasts a repository. */
export function mayRead({ scope: { repository, host, names } }: Viewer, column = "repository"): RawBuilder<boolean> {
  if (repository !== undefined) return sql`${sql.ref(column)} = ${repository}`;
  if (names?.length === 0) return sql`1 = 0`;
  if (names?.length === 1) return sql`${sql.ref(column)} = ${names[0]}`;
  if (!names && host === undefined) return sql`1 = 1`;
  const list = names ? sql.join(names) : sql`select name from repositories where host = ${host}`;
  // The `|| ''` keeps the planner off the index by repository, which visits several repositories' rows ten times more slowly.
  return sql`${sql.ref(column)} || '' in (${list})`;
}

function anywhere(text: string): string {
  return `%${text.replace(/[!%_]/g, "!$&")}%`;
}

/** As `columnContains`, but quicker, for a column that is stored in lower case. */
export function lowerCaseContains(column: string, text: string): RawBuilder<boolean> {
  return sql`${sql.ref(column)} like ${anywhere(text.toLowerCase())} escape '!'`;
}

/** Whether `column` holds `text`, in any case. */
export function columnContains(column: string | RawBuilder<unknown>, text: string): RawBuilder<boolean> {
  return sql`lower(${typeof column === "string" ? sql.ref(column) : column}) like lower(${anywhere(text)}) escape '!'`;
}

export function anyOf(conditions: RawBuilder<boolean>[]): RawBuilder<boolean> {
  return sql`(${sql.join(conditions, sql` or `)})`;
}

/** The condition for rows after a cursor. `columns` maps each sort column to its type. */
function afterCursor(
  cursor: string | undefined,
  columns: Record<string, "string" | "number" | undefined>,
  order: "<" | ">",
): RawBuilder<boolean> {
  if (cursor === undefined) return sql`1 = 1`;
  let values: unknown;
  try {
    values = JSON.parse(Buffer.from(cursor, "base64url").toString());
  } catch {}
  const types = Object.values(columns);
  const fits = (value: unknown, index: number): boolean =>
    types[index] === "number" ? Number.isSafeInteger(value) : typeof value === "string" && !value.includes("\0");
  if (!Array.isArray(values) || values.length !== types.length || !values.every(fits)) {
    throw new BadCursor('The cursor is not the "next" of a page of this list.');
  }
  return sql`(${sql.join(Object.keys(columns).map((name) => sql.ref(name)))}) ${sql.raw(order)} (${sql.join(values)})`;
}

/** One page of a query, ordered by `columns`, which must be unique together. */
export async function readPage<Table extends keyof Tables, Row>(
  query: SelectQueryBuilder<Tables, Table, Row>,
  columns: { [Column in keyof Row]?: "string" | "number" },
  direction: "asc" | "desc",
  { cursor, limit = DEFAULT_PAGE_SIZE }: PageRequest,
): Promise<Page<Row>> {
  const names = Object.keys(columns) as (keyof Row & string)[];
  let ordered = query.where(afterCursor(cursor, columns, direction === "asc" ? ">" : "<"));
  for (const name of names) ordered = ordered.orderBy(sql.ref(name), direction);
  // The extra row tells whether there is a next page.
  const rows = (await ordered.limit(limit + 1).execute()) as Row[];
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  const next = last ? Buffer.from(JSON.stringify(names.map((name) => last[name]))).toString("base64url") : null;
  return { items: rows.slice(0, limit), next };
}

export function mapPage<From, To>({ items, next }: Page<From>, map: (item: From) => To): Page<To> {
  return { items: items.map(map), next };
}
