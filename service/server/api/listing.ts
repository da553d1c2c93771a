import { listByName } from "../../app/queries/repository-names.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import type { Caller } from "./route.ts";

/** The answer of a route whose `repository` may be any of that repository's names. */
export function listing<Filter extends { repository?: string }, Result extends object>(
  list: (viewer: Viewer, filter: Filter) => Promise<Result>,
  orForgotten = false,
): (caller: Caller, input: { query: Filter }) => Promise<Result> {
  return async ({ viewer }, { query }) => listByName(list, viewer, query, orForgotten);
}
