import { UserError } from "../../core/errors.ts";
import { shortId } from "../../core/format/values.ts";
import { addressOf, type LedgerEntry } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import { type DerivedStep, derivedPart, withJudgedDeclarations } from "../../core/ledger/stored-step.ts";
import { sidesOf } from "../../core/pins/changes.ts";
import { POLICY_FILE } from "../../core/policy/types.ts";
import type { Repository } from "../../infra/git/repository.ts";
import type { ReadOptions } from "./file-reader.ts";
import { retraceMainline } from "./mainline.ts";
import type { StepReader } from "./step-reader.ts";

/** A repository that has every object that `reachable` commits need. */
export interface RereadSource {
  repository: Repository;
  reader: StepReader;
  options: ReadOptions;
  reachable: ReadonlySet<string>;
  series: string;
}

/** The source lacks files that the earlier reader had. Reading it would lose their floors. */
export class IncompleteHistory extends UserError {}

/** Git cannot be asked for these by name. */
const UNNAMEABLE_PATH = /[\r\n\ufffd]/;

/** A hook leaves out missing files just as it leaves out huge ones. A file that was read before is not huge. */
async function requireKnownFiles(repository: Repository, steps: Step[]): Promise<void> {
  const known = steps.flatMap(({ commit, changes, policy }) => {
    // A pin that ends may have gone with its file.
    const files = new Set(changes.flatMap(({ after }) => (after && !after.ends ? [after.file] : [])));
    if (policy?.text !== undefined) files.add(POLICY_FILE);
    return [...files].filter((file) => !UNNAMEABLE_PATH.test(file)).map((file) => ({ commit, file }));
  });
  const found = await repository.headers(known.map(({ commit, file }) => `${commit}:${file}`));
  const missing = known.find((_, index) => !found[index]);
  if (!missing) return;
  throw new IncompleteHistory(
    `The history cannot be read again, since ${missing.file} is missing at ${shortId(missing.commit)}. What is stored stays in use. Send it from a full clone, with no --depth or --filter.`,
  );
}

function addressesIn({ changes }: Pick<Step, "changes">): string[] {
  return changes.flatMap(sidesOf).map(addressOf);
}

/** The last entry before this one that git still has, and the steps between them, which were force-pushed away. */
function lookBack(entry: LedgerEntry, reachable: ReadonlySet<string>): { base?: LedgerEntry; dropped: Step[] } {
  const dropped: Step[] = [];
  let base = entry.previous;
  for (; base && !reachable.has(base.step.commit); base = base.previous) dropped.push(base.step);
  return { base, dropped };
}

/**
 * Handles the step after commits that were force-pushed away, which has no previous commit to compare with. It keeps
 * its stored changes, and gains those in `net` to pins that neither it nor the dropped steps touched. The earlier
 * reader missed those.
 */
function bridge(stored: Step, dropped: Step[], net: DerivedStep): DerivedStep {
  const earlier = [stored, ...dropped];
  const touched = new Set(earlier.flatMap(addressesIn));
  const edited = new Set(earlier.flatMap(({ imagePolicies = [] }) => imagePolicies.map(({ file }) => file)));
  const derived = derivedPart(stored);
  const unseen = net.changes.filter((change) => !addressesIn({ changes: [change] }).some((it) => touched.has(it)));
  const imagePolicies = [
    ...(derived.imagePolicies ?? []),
    ...(net.imagePolicies ?? []).filter(({ file }) => !edited.has(file)),
  ];
  return {
    ...derived,
    changes: [...derived.changes, ...unseen],
    shifts: earlier.some(({ shifts }) => shifts) ? derived.shifts : net.shifts,
    imagePolicies: imagePolicies.length > 0 ? imagePolicies : undefined,
  };
}

/** Reads entries from git again, oldest first. One that was force-pushed away keeps its stored changes and floors. */
export async function rereadEntries(source: RereadSource, entries: LedgerEntry[]): Promise<DerivedStep[]> {
  const { repository, reader, options, reachable, series } = source;
  const present = entries
    .filter(({ step }) => reachable.has(step.commit))
    .map((entry) => ({ entry, ...lookBack(entry, reachable) }));
  await requireKnownFiles(
    repository,
    present.map(({ entry }) => entry.step),
  );
  const pairs = present.map(({ entry, base }) => ({ commit: entry.step.commit, previous: base?.step.commit }));
  const steps =
    pairs.length === 0
      ? []
      : await reader.readInBackground(repository, await retraceMainline(repository, pairs), options, series);
  const reread = new Map<LedgerEntry, DerivedStep>();
  for (const [index, { entry, dropped }] of present.entries()) {
    const step = steps[index];
    if (!step) throw new Error("git gave fewer answers than it was asked for");
    const derived = derivedPart(withJudgedDeclarations(step, entry.step));
    reread.set(entry, dropped.length > 0 ? bridge(entry.step, dropped, derived) : derived);
  }
  return entries.map((entry) => reread.get(entry) ?? derivedPart(entry.step));
}
