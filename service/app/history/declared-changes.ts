import { groupBy } from "../../core/group-by.ts";
import { type RollbackMessage, rollbackMessageOf, subjectOf } from "../../core/ledger/declaration.ts";
import { declarationAlong } from "../../core/ledger/declared-path.ts";
import { addressOf } from "../../core/ledger/ledger.ts";
import type { ChangeDeclaration, Step, StepChange } from "../../core/ledger/step.ts";
import { pinChanges, sidesOf } from "../../core/pins/changes.ts";
import type { PinChange } from "../../core/pins/types.ts";
import type { Commit } from "../../infra/git/commit.ts";
import type { Comparison, Repository } from "../../infra/git/repository.ts";
import { MissingObjects } from "../../infra/git/repository.ts";
import type { FileReader } from "./file-reader.ts";
import { Lacks } from "./lacks.ts";
import type { MainlineCommit } from "./mainline.ts";
import { withOverlays } from "./overlay-changes.ts";

export interface CommitReaders {
  repository: Repository;
  files: FileReader;
}

/** A declared change of a commit that a merge or a force push brings in. */
type BroughtChange = StepChange & { commit: string };

/** Marks a step's changes that its own message declares, or that the commits which it brings in do. */
export async function markDeclared(
  sources: CommitReaders,
  comparison: MainlineCommit,
  tip: Commit,
  step: Step,
): Promise<void> {
  // A force push may go back to an old commit, whose message says nothing of this push.
  const own = comparison.forced ? undefined : rollbackMessageOf(tip);
  if (own) {
    const declarationOf = await declarationsBy(sources, tip, own, comparison.previous);
    for (const change of step.changes) {
      const declaration = declarationOf(change);
      if (declaration) Object.assign(change, declaration);
      else if (own.subject) step.partlyDeclaredIn = tip.id;
    }
  }
  if (comparison.brought && own?.reason === undefined) await markBrought(sources, comparison, step);
}

async function markBrought(sources: CommitReaders, comparison: MainlineCommit, step: Step): Promise<void> {
  const commits = await sources.repository.commits(comparison.brought ?? []);
  const speaking = await comparable(sources, commits.filter(rollbackMessageOf));
  const declaring = speaking.flatMap((commit) => {
    const message = rollbackMessageOf(commit);
    return message ? [{ commit, message }] : [];
  });
  if (declaring.length === 0) return;
  // Everything is read at once first, so that one reply to the hook names all that is missing.
  const reverted = await knownCommits(
    sources,
    declaring.flatMap(({ message }) => message.reverts),
  );
  const changes = await changesOf(sources, [...declaring.map(({ commit }) => commit), ...reverted]);
  const brought: BroughtChange[] = [];
  for (const [index, { commit, message }] of declaring.entries()) {
    const own = changes[index] ?? [];
    if (own.length === 0) continue;
    const declarationOf = await declarationsBy(sources, commit, message, commit.parents[0]);
    for (const change of own) {
      const declaration = declarationOf(change);
      if (declaration) brought.push({ ...change, ...declaration, commit: commit.id });
    }
  }
  if (brought.length === 0) return;
  const toSamePin = await samePinLookup(sources.repository, brought, comparison.previous);
  for (const change of step.changes.filter(({ declared }) => declared === undefined)) {
    const related = toSamePin(change);
    const declaration = declarationAlong(change, related);
    const own = (change.subjects ?? []).map((it) => ({ ...it, standsAlone: true as const }));
    if (declaration?.subjects) change.subjects = [...own, ...declaration.subjects];
    else if (declaration) Object.assign(change, { subjects: undefined }, declaration);
    else if (related[0]) step.partlyDeclaredIn = related[0].commit;
  }
}

/** Says how a commit's message declares each of its changes. A revert of known commits covers only their pins. */
async function declarationsBy(
  sources: CommitReaders,
  commit: Commit,
  { reason, reverts, subject }: RollbackMessage,
  base: string | undefined,
): Promise<(change: PinChange) => ChangeDeclaration | undefined> {
  if (reason !== undefined) return () => ({ declared: reason });
  const reverted = await knownCommits(sources, reverts);
  if (reverted.length === 0) return () => subject && { subjects: [subject] };
  const toSamePin = await samePinLookup(sources.repository, (await changesOf(sources, reverted)).flat(), base);
  const declared = subjectOf(commit.message);
  return (change) => (toSamePin(change).length > 0 ? { declared } : undefined);
}

async function knownCommits(sources: CommitReaders, ids: string[]): Promise<Commit[]> {
  const { repository, files } = sources;
  // Look up any kind of object, so that the id of a blob or tree is not reported as missing.
  const named = await repository.headers(ids);
  const unknown = ids.filter((id, index) => !named[index] && !files.blobs.isForeignCommit(id));
  if (unknown.length > 0) throw new MissingObjects({ objects: unknown });
  const found = await Promise.all(ids.map((id) => repository.findCommit(id)));
  return comparable(
    sources,
    found.filter((commit) => commit !== undefined),
  );
}

/**
 * Asks for just the trees that it takes to compare these commits with their parents. One that no branch has may have
 * lost them on the host too, and is left out.
 */
async function comparable({ repository, files }: CommitReaders, commits: Commit[]): Promise<Commit[]> {
  const missing = await Promise.all(commits.map((commit) => repository.missingForDiff(withFirstParent(commit))));
  const objects = missing.flat().filter((id) => files.blobs.mayBeSent(id));
  if (objects.length > 0) throw new MissingObjects({ objects });
  return commits.filter((_, index) => missing[index]?.length === 0);
}

function withFirstParent({ id, parents }: Commit): Comparison {
  return { commit: id, previous: parents[0] };
}

/** What each of these commits changed, against its first parent. */
async function changesOf({ repository, files }: CommitReaders, commits: Commit[]): Promise<PinChange[][]> {
  const comparisons = commits.map(withFirstParent);
  const changed = await files.changes(await repository.diffs(comparisons));
  const changes: PinChange[][] = [];
  const lacks = new Lacks();
  for (const [index, it] of comparisons.entries()) {
    const own = changed[index] ?? [];
    changes.push((await lacks.attempt(withOverlays(files, it, own, pinChanges(own))))?.changes ?? []);
  }
  lacks.throwIfAny();
  return changes;
}

/**
 * Finds those of `others` that touch the same pin as a change made on top of `base`. Git follows a file that has
 * moved since, so a pin whose file `base` lacks is known by its key and one of its tags.
 */
async function samePinLookup<T extends PinChange>(
  repository: Repository,
  others: T[],
  base: string | undefined,
): Promise<(change: PinChange) => T[]> {
  const sides = others.flatMap((change) => sidesOf(change).map((pin) => ({ change, pin })));
  const paths = [...new Set(sides.map(({ pin }) => pin.file))].filter((path) => !/[\r\n]/.test(path));
  const present = base ? await repository.headers(paths.map((path) => `${base}:${path}`)) : [];
  const gone = new Set(paths.filter((_, index) => !present[index]));
  const byAddress = groupBy(sides, ({ pin }) => addressOf(pin));
  const moved = groupBy(sides, ({ pin }) => (gone.has(pin.file) ? `${pin.key}\0${pin.tag}` : undefined));
  return (change) => {
    const found = sidesOf(change).flatMap((pin) => byAddress.get(addressOf(pin)) ?? []);
    const followed = change.before && moved.get(`${change.before.key}\0${change.before.tag}`);
    return [...new Set([...found, ...(followed ?? [])].map((it) => it.change))];
  };
}
