import { isoTime } from "../../core/format/values.ts";
import { groupBy } from "../../core/group-by.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import { latestWarned, type WarningTally, warningTallies } from "../../infra/store/warning-store.ts";
import { decisionView } from "./decisions.ts";
import { namesFor } from "./repository-names.ts";
import type { WarningsView } from "./schemas/warnings.ts";

const RECENT_MS = 7 * 24 * 60 * 60_000;
const LATEST = 5;
const MAX_WRITERS = 50;

function totalOf(tallies: WarningTally[]): { pushes: number; lastTime: string } {
  return {
    pushes: tallies.reduce((sum, { pushes }) => sum + pushes, 0),
    lastTime: isoTime(tallies.reduce((latest, { last }) => Math.max(latest, last), 0)),
  };
}

function mostFirst(a: { pushes: number }, b: { pushes: number }): number {
  return b.pushes - a.pushes;
}

function rulesIn(tallies: WarningTally[]): WarningTally["rules"] {
  return [...new Set(tallies.flatMap(({ rules }) => rules))].sort();
}

/** What a trial in warn mode has shown: the accepted pushes that `enforce` would have refused. */
export async function warningsOf(viewer: Viewer, repository: string | undefined): Promise<WarningsView> {
  const tallies = await warningTallies(viewer, repository);
  const names = await namesFor(viewer);
  const byRule = rulesIn(tallies).map((rule) => ({
    rule,
    ...totalOf(tallies.filter((it) => it.rules.includes(rule))),
  }));
  const byWriter = [...groupBy(tallies, ({ writerId }) => writerId).values()].map((own) => {
    const { repository, writerId, writer } = own[0] as WarningTally;
    return names.show({ repository, writerId, writer, rules: rulesIn(own), ...totalOf(own) });
  });
  const first = tallies.reduce((earliest, it) => Math.min(earliest, it.first), Number.POSITIVE_INFINITY);
  return {
    pushes: totalOf(tallies).pushes,
    since: tallies.length > 0 ? isoTime(first) : null,
    isRecent: tallies.some(({ last }) => last > Date.now() - RECENT_MS),
    byRule: byRule.sort(mostFirst),
    writers: byWriter.length,
    byWriter: byWriter.sort(mostFirst).slice(0, MAX_WRITERS),
    latest:
      tallies.length > 0
        ? (await latestWarned(viewer, repository, LATEST)).map((row) => names.show(decisionView(row)))
        : [],
  };
}
