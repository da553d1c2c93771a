import { z } from "zod";
import type { Repositories } from "../../../app/history/repositories.ts";
import type { Viewer } from "../../../infra/store/paging.ts";
import type { ActionForms } from "../parts/actions.ts";
import type { Content } from "../parts/html.ts";

/** What a page is made from. */
export interface PageInput {
  repositories: Repositories;
  viewer: Viewer;
  forms: ActionForms;
  /** The `:id` of the path, if it has one. */
  id: string;
  query: Record<string, unknown>;
}

export interface PageContent {
  title: string;
  body: Content;
}

/** Ends a request with a page that says why. */
export class PageError extends Error {
  constructor(
    readonly status: number,
    readonly title: string,
    message: string,
  ) {
    super(message);
  }
}

export const queryText = z
  .string("give it once")
  .trim()
  .max(7000)
  .regex(/^\P{Cc}*$/u, "it holds a control character")
  .optional();

/** A form sends its empty fields too. They are no filter. */
export function readQuery<T extends z.ZodRawShape>(query: PageInput["query"], shape: T): z.output<z.ZodObject<T>> {
  const result = z.object(shape).safeParse(Object.fromEntries(Object.entries(query).filter(([, it]) => it !== "")));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new PageError(400, "Bad address", `Cannot use "${issue?.path.join(".")}" in the address: ${issue?.message}.`);
}
