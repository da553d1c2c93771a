import { retold } from "../../core/decisions/retold.ts";
import { groupBy } from "../../core/group-by.ts";
import { distinctChanges, type Finding, type PassingChange, splitSalvaged } from "../../core/judge/finding.ts";
import { listOfChanges } from "../../core/judge/text.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import { formatDuration } from "../../core/policy/duration.ts";
import type { NewAlert } from "../../infra/store/alert-store.ts";
import type { DecisionDetails, DecisionRow } from "../../infra/store/decision-store.ts";
import { wasGranted } from "./granted.ts";

/** `refused` are its refusing findings that still stand, and `pending` its other changes that the branch still lacks. */
type Refusal = DecisionRow & {
  facts: DecisionDetails;
  refused: Finding[];
  pending: PassingChange[];
  causes: string[];
};

/** An alert that clears by itself at `expires`, unless something renews it. */
export type ExpiringAlert = NewAlert & { expires: number };

/** Flux waits at most 15 minutes between tries. */
const TWO_RETRIES_MS = 35 * 60_000;
/** A person reads the refusal and stops. One who tries this often is probably a bot that the policy does not list. */
const MIN_TRIES_FOR_PERSON = 5;
/**
 * How many recent refusals are examined, so that an unrelated one, such as a missed deadline, does not clear the alert.
 */
const LATEST_CAUSES = 10;

function refusalOf(row: DecisionRow, ledger: Ledger | undefined): Refusal {
  const facts: DecisionDetails = JSON.parse(row.details);
  const isPending = (change: Finding | PassingChange): boolean => !ledger || !wasGranted(ledger, facts.base, change);
  const refused = facts.findings.filter((it) => it.level === "refuse" && isPending(it));
  const asked = refused.map(({ file, pin, to, digest = "" }) => JSON.stringify([file, pin, to, digest]));
  const pending = facts.changes.filter(isPending);
  // An undecided push has its cause in `message`, which stands while anything that it asked for does.
  const had = facts.findings.length + facts.changes.length;
  const isGranted = had > 0 && refused.length + pending.length === 0;
  return { ...row, facts, refused, pending, causes: facts.message && !isGranted ? [facts.message] : asked };
}

/**
 * A writer is stuck when it has been refused for the same change for `stuckAfter`. One that merely lost a race catches
 * up and stops before then. `refusals` are the open ones, the latest first.
 */
export function stuckWriters(
  refusals: DecisionRow[],
  ledgers: ReadonlyMap<string, Ledger>,
  stuckAfter: number,
  now: number,
): ExpiringAlert[] {
  const withCauses = refusals.map((row) => refusalOf(row, ledgers.get(row.branch)));
  const byWriter = groupBy(withCauses, (row) => `stuck ${row.writer_id} ${row.branch}`);
  return [...byWriter].flatMap(([key, own]) =>
    own
      .slice(0, LATEST_CAUSES)
      .flatMap((_, index) => stuckIn(key, own.slice(index), stuckAfter, now) ?? [])
      .slice(0, 1),
  );
}

function stuckIn(key: string, refusals: Refusal[], stuckAfter: number, now: number): ExpiringAlert | undefined {
  const [latest] = refusals;
  if (!latest) return undefined;
  const causes = new Set(latest.causes);
  const run = refusals.filter((row) => row.causes.some((cause) => causes.has(cause)));
  const since = Math.min(...run.map(({ time }) => time));
  const tries = run.reduce((sum, { count }) => sum + count, 0);
  const span = latest.last_time - since;
  if (run.length === 0 || span < stuckAfter || (!latest.automation && tries < MIN_TRIES_FOR_PERSON)) return undefined;
  // A writer that backs off waits at most about as long again as it has been trying.
  const longestPause = Math.min(2 * span, Math.max(TWO_RETRIES_MS, (3 * span) / Math.max(1, tries - 1)));
  const expires = Math.ceil(latest.last_time + longestPause);
  if (expires <= now) return undefined;

  const { facts, refused, pending: heldUp } = latest;
  const changes = distinctChanges(refused);
  const rules = [...new Set(refused.map(({ rule }) => rule))].join(", ");
  const cause = facts.message ?? `[${rules}] ${listOfChanges(changes)}.`;
  const { salvaged: taken, heldUp: notTaken } = splitSalvaged(heldUp);
  const salvaged = facts.changes.filter((it) => it.salvaged && !heldUp.includes(it));
  const others = Object.entries({ "Held up with it": notTaken, "Not yet salvaged": taken, Salvaged: salvaged })
    .map(([label, list]) => (list.length > 0 ? ` ${label}: ${listOfChanges(list)}.` : ""))
    .join("");
  // Flux drops the hook's message, so this may be the only place where its operator reads the remedy.
  const remedy = refused.find((it) => it.remedy)?.remedy;
  const { branch, writer, writer_id: writerId, id: decision } = latest;
  return {
    key,
    event: "stuck",
    since,
    expires,
    text: `${writer} is stuck: refused ${tries} times in ${formatDuration(span)} on ${branch}. ${cause}${others}${remedy ? ` ${retold(remedy)}` : ""}`,
    details: { branch, writer, writerId, decision, changes, heldUp },
  };
}
