import { formatDuration } from "../../core/policy/duration.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import { saveWriter } from "../../infra/store/decision-store.ts";
import { writerId } from "../../infra/store/ids.ts";
import type { WatchedBranch } from "./pin-table.ts";
import { pushPatternsIn } from "./push-patterns.ts";
import type { ExpiringAlert } from "./stuck.ts";
import { moment } from "./wording.ts";

/** A writer that has been silent this long past its habit was most likely retired. */
const RETIRED_AFTER_MS = 30 * 24 * 60 * 60_000;

/** The writers that have gone quiet on a branch, and the times at which the others would. */
export async function quietWriters(
  at: WatchedBranch,
  quietAfter: number,
  now: number,
): Promise<{ quiet: ExpiringAlert[]; due: number[] }> {
  const { database, repository, branch, ledger, policy } = at;
  const rows = await database
    .selectFrom("writers")
    .select(["id", "name", "email", "last_push"])
    .where("repository", "=", repository)
    .execute();
  const quiet: ExpiringAlert[] = [];
  const due: number[] = [];
  for (const { writer, last, rhythm } of pushPatternsIn(ledger, policy, quietAfter, now)) {
    const id = writerId(repository, writer);
    // A writer that is being refused is stuck, not quiet. History's writers have no pusher to tell them apart by.
    const own = rows.filter(
      (row) => row.id === id || (!writer.pusher && row.name === writer.name && row.email === writer.email),
    );
    const heard = own.reduce((latest, row) => Math.max(latest, row.last_push), 0);
    if (heard < last) await saveWriter(database, repository, writer, { automation: true, lastPush: last });
    if (!rhythm) continue;
    const since = Math.max(last, heard);
    const lapses = since + rhythm.silence + RETIRED_AFTER_MS;
    if (now < since + rhythm.silence) due.push(since + rhythm.silence);
    else if (now < lapses) {
      const label = writerLabel(writer);
      const text = `${label} is quiet: no push to ${branch} since ${moment(since)}, though it usually pushes every ${formatDuration(rhythm.usualGap)}.`;
      quiet.push({
        key: `quiet ${id} ${branch}`,
        event: "quiet",
        since,
        lapses,
        text,
        details: { branch, writer: label, writerId: id },
      });
    }
  }
  return { quiet, due };
}
