import { type Allowance, isAllowable, NEVER_ALLOWED } from "../../core/actions/types.ts";
import { UserError } from "../../core/errors.ts";
import { distinctChanges } from "../../core/judge/finding.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import type { DecisionDetails, DecisionRow } from "../../infra/store/decision-store.ts";
import { idOf } from "../../infra/store/ids.ts";
import type { ActionRequest } from "../queries/schemas/actions.ts";
import { type ActionPlan, type Situation, untilText } from "./plan.ts";

const ALLOWED_FOR_MS = 60 * 60_000;
const INSTEAD: Record<string, string> = {
  lock: 'No allowance passes a lock: end it with "unlock".',
  policy: "No allowance passes the rule policy: a person who may change the policy must push a valid file.",
};

/** Allowing a change again starts its hour again. It can still land only once. */
export function planAllowance(
  { by, time }: Pick<Situation, "by" | "time">,
  { reason, ...request }: ActionRequest<"allow">,
  row: DecisionRow,
): ActionPlan {
  const { id: decision, branch } = row;
  if ((request.branch ?? branch) !== branch)
    throw new UserError(`That decision is on ${branch}, not on ${request.branch}.`);
  if (row.landed === 1 || row.source === "landed")
    throw new UserError("That push has landed, so there is nothing to allow.");
  const { findings, author, pusher, key, pullRequest }: DecisionDetails = JSON.parse(row.details);
  const refused = findings.filter(isAllowable);
  const notes = NEVER_ALLOWED.filter((id) => findings.some(({ rule, level }) => rule === id && level === "refuse")).map(
    (id) => INSTEAD[id] ?? "",
  );
  if (refused.length === 0)
    throw new UserError(notes.join(" ") || "That decision refused no change, so there is nothing to allow.");

  const writer = { ...author, pusher, key };
  const until = time + ALLOWED_FOR_MS;
  const allowances = refused.map(({ file, rule, pin, image, from, to, digest = "" }): Allowance => {
    const what = pin === undefined ? { rule } : { change: { pin, image, from, to, digest } };
    const id = idOf("allow", branch, row.writer_id, file, what);
    return { kind: "allow", id, branch, decision, pullRequest, writer, file, ...what, by, reason, time, until };
  });
  const changes = distinctChanges(refused);
  return {
    save: [...new Map(allowances.map((it) => [it.id, it])).values()],
    done: `allowed ${row.writer} to land ${listOfChanges(changes)} on ${branch} once, ${untilText(until)}`,
    notes,
    branch,
    decision,
    changes,
  };
}
