import { type Declaration, declarationIn } from "../../core/ledger/declaration.ts";
import { addressOf } from "../../core/ledger/ledger.ts";
import type { StepChange } from "../../core/ledger/step.ts";
import { pinChanges, sidesOf } from "../../core/pins/changes.ts";
import type { PinChange, PlacedPin } from "../../core/pins/types.ts";
import type { Commit } from "../../infra/git/commit.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { MissingObjects } from "../../infra/git/repository.ts";
import type { FileReader } from "./file-reader.ts";
import type { MainlineCommit } from "./mainline.ts";
import { withOverlays } from "./overlay-changes.ts";

export interface CommitReaders {
  repository: Repository;
  files: FileReader;
}

type Covers = (change: PinChange) => boolean;

/** Marks a mainline commit's changes as rollbacks where its message, or that of a commit it brings in, declares one. */
export async function markDeclared(
  sources: CommitReaders,
  comparison: MainlineCommit,
  tip: Commit,
  changes: StepChange[],
): Promise<void> {
  const mark = (reason: string, covers: Covers): void => {
    for (const change of changes) if (!change.declared && covers(change)) change.declared = reason;
  };
  // A force push may go back to an old commit, whose message says nothing of this push.
  const own = comparison.forced ? undefined : declarationIn(tip.message);
  if (own) mark(own.reason, await scopeOf(sources, own, comparison));
  if (!comparison.brought) return;
  for (const commit of await sources.repository.commits(comparison.brought)) {
    const declaration = declarationIn(commit.message);
    if (!declaration) continue;
    const [diff = []] = await sources.repository.diffs([{ commit: commit.id, previous: commit.parents[0] }]);
    const paths = new Set(diff.map(({ path }) => path));
    const inScope = await scopeOf(sources, declaration, comparison);
    const isTouched = ({ file, inheritedFrom = file }: PlacedPin): boolean =>
      paths.has(file) || paths.has(inheritedFrom);
    mark(declaration.reason, (change) => sidesOf(change).some(isTouched) && inScope(change));
  }
}

/** A revert of commits of this repository covers only the pins that they changed. */
async function scopeOf(sources: CommitReaders, declaration: Declaration, comparison: MainlineCommit): Promise<Covers> {
  const { repository, files } = sources;
  // Look up any kind of object, so that the id of a blob or tree is not reported as missing.
  const named = await repository.objects(declaration.reverts);
  const unknown = declaration.reverts.filter((id, index) => !named[index] && !files.blobs.isForeignCommit(id));
  if (unknown.length > 0) throw new MissingObjects({ objects: unknown });
  const found = await Promise.all(declaration.reverts.map((id) => repository.findCommit(id)));
  const reverted = found.filter((commit) => commit !== undefined);
  if (reverted.length === 0) return () => true;

  const comparisons = reverted.map(({ id, parents }) => ({ commit: id, previous: parents[0] }));
  const changed = await files.changes(await repository.diffs(comparisons));
  const pins: PlacedPin[] = [];
  for (const [index, it] of comparisons.entries()) {
    const own = changed[index] ?? [];
    for (const change of (await withOverlays(files, it, own, pinChanges(own))).changes) pins.push(...sidesOf(change));
  }
  const addresses = new Set(pins.map(addressOf));
  // Git follows a file that has moved since, so the revert may touch the pin under another path.
  const paths = [...new Set(pins.map(({ file }) => file))].filter((path) => !/[\r\n]/.test(path));
  const present = comparison.previous
    ? await repository.objects(paths.map((path) => `${comparison.previous}:${path}`))
    : [];
  const gone = new Set(paths.filter((_, index) => !present[index]));
  const movedValues = new Set(pins.filter(({ file }) => gone.has(file)).map(({ key, tag }) => `${key}\0${tag}`));
  return (change) =>
    sidesOf(change).some((pin) => addresses.has(addressOf(pin))) ||
    (change.before !== undefined && movedValues.has(`${change.before.key}\0${change.before.tag}`));
}
