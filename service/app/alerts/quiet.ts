import { utcText } from "../../core/format/values.ts";
import { formatDuration } from "../../core/policy/duration.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import { writerId } from "../../infra/store/ids.ts";
import { saveWriter, writersOf } from "../../infra/store/writer-store.ts";
import type { WatchedBranch } from "./pin-table.ts";
import { pushPatternsIn } from "./push-patterns.ts";
import type { ExpiringAlert } from "./stuck.ts";

/** A writer that has been silent this long past its usual pause was most likely retired. */
const RETIRED_AFTER_MS = 30 * 24 * 60 * 60_000;

/** The writers that have gone quiet on a branch, and the times at which the others would. */
export async function quietWriters(
  watched: WatchedBranch,
  quietAfter: number,
  now: number,
): Promise<{ quiet: ExpiringAlert[]; due: number[] }> {
  const { database, repository, branch, ledger, policy } = watched;
  const rows = await writersOf(database, repository);
  const quiet: ExpiringAlert[] = [];
  const due: number[] = [];
  for (const { writer, last, regularity } of pushPatternsIn(ledger, policy, quietAfter, now)) {
    const id = writerId(repository, writer);
    // Refused pushes count too: that writer is stuck, not quiet. Writers read from history have no pusher, so they
    // match by name and email.
    const own = rows.filter(
      (row) => row.id === id || (!writer.pusher && row.name === writer.name && row.email === writer.email),
    );
    const lastPush = own.reduce((latest, row) => Math.max(latest, row.last_push), 0);
    if (lastPush < last) await saveWriter(database, repository, writer, { automation: true, lastPush: last });
    if (!regularity) continue;
    const since = Math.max(last, lastPush);
    const expires = since + regularity.silence + RETIRED_AFTER_MS;
    if (now < since + regularity.silence) due.push(since + regularity.silence);
    else if (now < expires) {
      const label = writerLabel(writer);
      const text = `${label} is quiet: no push to ${branch} since ${utcText(since)}, though it usually pushes every ${formatDuration(regularity.usualGap)}.`;
      quiet.push({
        key: `quiet ${id} ${branch}`,
        event: "quiet",
        since,
        expires,
        text,
        details: { branch, writer: label, writerId: id },
      });
    }
  }
  return { quiet, due };
}
