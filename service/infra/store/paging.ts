import { type RawBuilder, sql } from "kysely";
import { UserError } from "../../core/errors.ts";
import type { Grant } from "../auth/tokens.ts";
import type { Database } from "./database.ts";

/** Every view takes one of these, so none can forget whose eyes it is for. */
export interface Viewer {
  database: Database;
  scope: Pick<Grant, "repository" | "host">;
}

export interface PageRequest {
  limit?: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export interface Page<T> {
  items: T[];
  /** Null on the last page. */
  next: string | null;
}

export const DEFAULT_PAGE_SIZE = 50;

export class BadCursor extends UserError {}

/** Whether the repository that `column` names is one that the viewer may see. */
export function inScope({ scope: { repository, host } }: Viewer, column = "repository"): RawBuilder<boolean> {
  if (repository !== undefined) return sql`${sql.ref(column)} = ${repository}`;
  if (host === undefined) return sql`1 = 1`;
  // The `|| ''` keeps the planner off the index by repository, which visits a host's rows ten times more slowly.
  return sql`${sql.ref(column)} || '' in (select name from repositories where host = ${host})`;
}

function anywhere(text: string): string {
  return `%${text.replace(/[!%_]/g, "!$&")}%`;
}

/** As `contains`, but quicker, for a column that is stored in lower case. */
export function lowerCaseContains(column: string, text: string): RawBuilder<boolean> {
  return sql`${sql.ref(column)} like ${anywhere(text.toLowerCase())} escape '!'`;
}

/** Whether `column` holds `text`, in any case. */
export function columnContains(column: string, text: string): RawBuilder<boolean> {
  return sql`lower(${sql.ref(column)}) like lower(${anywhere(text)}) escape '!'`;
}

/** The rows after a cursor, for a list ordered by `columns`. Each is named with its type. */
export function afterCursor(
  cursor: string | undefined,
  columns: Record<string, "string" | "number">,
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

/** `rows` were read with one more than `limit`, which tells whether a next page exists. */
export function pageOf<R, T>(rows: R[], limit: number, keyOf: (row: R) => unknown[], view: (row: R) => T): Page<T> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  const next = last === undefined ? null : Buffer.from(JSON.stringify(keyOf(last))).toString("base64url");
  return { items: rows.slice(0, limit).map(view), next };
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}
