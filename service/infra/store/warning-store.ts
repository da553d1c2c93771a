import { sql } from "kysely";
import type { RuleId } from "../../core/rules/index.ts";
import { inScope, type Viewer } from "./paging.ts";
import type { Tables } from "./schema.ts";

/** One writer's accepted pushes that the same rules would have refused. */
export interface WarningTally {
  repository: string;
  writerId: string;
  writer: string;
  rules: RuleId[];
  pushes: number;
  first: number;
  last: number;
}

/** Over all the decisions that are kept. */
export async function warningTallies(viewer: Viewer, repository: string | undefined): Promise<WarningTally[]> {
  const rows = await viewer.database
    .selectFrom("decisions")
    // Only columns of the index, so that no decision is read.
    .select(["repository", "writer_id", "would_refuse"])
    .select(({ selectFrom }) =>
      selectFrom("writers").select("label").whereRef("writers.id", "=", "writer_id").as("writer"),
    )
    .select(({ fn }) => [fn.countAll().as("pushes"), fn.min("last_time").as("first"), fn.max("last_time").as("last")])
    .where("would_refuse", "is not", null)
    .where(inScope(viewer))
    .where((where) => where.and({ repository }))
    .groupBy(["repository", "writer_id", "would_refuse"])
    .execute();
  return rows.map(({ writer_id: writerId, would_refuse: rules, pushes, writer, ...row }) => {
    return {
      ...row,
      writerId,
      writer: writer ?? "",
      rules: (rules?.split(",") ?? []) as RuleId[],
      pushes: Number(pushes),
    };
  });
}

/** The latest accepted pushes that a rule would have refused. */
export function latestWarned(
  viewer: Viewer,
  repository: string | undefined,
  limit: number,
): Promise<Tables["decisions"][]> {
  return viewer.database
    .selectFrom("decisions")
    .selectAll()
    .where("warned", "=", sql.lit(1))
    .where("would_refuse", "is not", null)
    .where(inScope(viewer))
    .where((where) => where.and({ repository }))
    .orderBy("last_time", "desc")
    .orderBy("id", "desc")
    .limit(limit)
    .execute();
}
