import { endOf, type Lock } from "../../core/actions/types.ts";
import { isoTime } from "../../core/format/values.ts";
import { groupBy } from "../../core/group-by.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import { standingActions } from "../../infra/store/action-store.ts";
import { type AuditFilter, type AuditRow, findAuditRow, selectAudit } from "../../infra/store/audit-store.ts";
import { mapPage, type Page, type Viewer } from "../../infra/store/paging.ts";
import { type Names, namesFor, type Unnamed } from "./repository-names.ts";
import type { AllowanceView, AuditEntryView, LockView } from "./schemas/actions.ts";

function entryOf({ time, event, actor, commit_id, ...rest }: AuditRow, names: Names): AuditEntryView {
  const entry = { ...rest, time: isoTime(time), event: event as AuditEntryView["event"], by: actor, commit: commit_id };
  const { repository } = entry;
  if (repository === null) return { ...entry, repositoryName: null };
  // An entry about a key's name must not change with that name.
  if (event === "key-named") return { ...entry, repositoryName: names.shortName(repository) };
  const named = (): string => `, for ${names.shortName(repository)}`;
  const text = event.startsWith("token-") ? entry.text.replace(`, for ${repository}`, named) : entry.text;
  return names.show({ ...entry, repository, text });
}

export async function listAudit(viewer: Viewer, filter: AuditFilter = {}): Promise<Page<AuditEntryView>> {
  const names = await namesFor(viewer);
  return mapPage(await selectAudit(viewer, filter), (row) => entryOf(row, names));
}

export async function findAuditEntry(viewer: Viewer, id: string): Promise<AuditEntryView | undefined> {
  const row = await findAuditRow(viewer, id);
  return row && entryOf(row, await namesFor(viewer));
}

export function lockViewOf(repository: string, { branch, target, by, reason, time, until }: Lock): Unnamed<LockView> {
  const times = { since: isoTime(time), until: until === undefined ? null : isoTime(until) };
  return { repository, branch: branch ?? null, target: target.name, by, reason, ...times };
}

/** The locks in force, and the allowances whose changes have not all landed. */
export async function listStanding(
  viewer: Viewer,
  only?: string,
): Promise<{ locks: LockView[]; allowances: AllowanceView[] }> {
  const all = await standingActions(viewer, only);
  const names = await namesFor(viewer);
  const locks = all.filter((it) => it.kind === "lock").map((it) => names.show(lockViewOf(it.repository, it)));
  const byDecision = groupBy(
    all.filter((it) => it.kind === "allow"),
    ({ decision }) => decision,
  );
  const allowances = [...byDecision.values()].flatMap((own) =>
    own.slice(0, 1).map(({ repository, branch = "", decision, writer, by, reason, time, until }) => {
      const times = { since: isoTime(time), until: isoTime(endOf({ until })) };
      const files = [...new Set(own.map(({ file }) => file))];
      return names.show({ repository, branch, decision, writer: writerLabel(writer), by, reason, files, ...times });
    }),
  );
  return { locks, allowances };
}
