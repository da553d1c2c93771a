import { shortId } from "../../core/format/values.ts";
import { POLICY_FILE } from "../../core/policy/types.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { NewAuditRow } from "../../infra/store/audit-store.ts";
import { idOf } from "../../infra/store/ids.ts";
import { deedsIn, type NotableStep } from "./deeds.ts";

/** The audit list's entries for one step that has just landed. Reading the step again gives the same ids. */
export function auditRowsOf(repository: string, notable: NotableStep, now: number): NewAuditRow[] {
  const { branch, entry } = notable;
  const { step, position } = entry;
  const common = { repository, branch, commit_id: step.commit, time: step.seen ? step.time : now };
  const row = (event: NewAuditRow["event"], actor: string, text: string, reason?: string): NewAuditRow => {
    return { ...common, id: idOf(repository, branch, position, step.commit, event, actor), event, actor, text, reason };
  };
  const rows = deedsIn(notable).map(({ event, by, text, reason }) => row(event, by, text, reason));
  if (!step.policy) return rows;
  const by = writerLabel(step.writer);
  const verb = step.policy.blob ? "changed" : "deleted";
  return [...rows, row("policy", by, `${by} ${verb} ${POLICY_FILE} on ${branch} in ${shortId(step.commit)}.`)];
}
