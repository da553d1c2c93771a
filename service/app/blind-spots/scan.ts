import { isWorthComparing, type UnseenChange, unseenChanges } from "../../core/blind-spots/unseen.ts";
import type { Step } from "../../core/ledger/step.ts";
import { MAX_COMPARED_MIB } from "../../core/limits.ts";
import { decodeText } from "../../core/pins/text.ts";
import type { Policy } from "../../core/policy/types.ts";
import { oneAhead, slices } from "../../infra/batches.ts";
import type { Repository } from "../../infra/git/repository.ts";

/** A step, and the commit that it followed. */
export interface StepAfter {
  step: Step;
  previous: string;
}

interface EditedFile {
  step: Step;
  path: string;
  before: string;
  after: string;
}

/** What one step's edit of one file hid from the gate. */
export interface ScannedFile {
  step: Step;
  /** The file after the step. */
  blob: string;
  /** Undefined if the file is too large or missing. */
  changes: UnseenChange[] | undefined;
}

/** By blob. A binary file has no text. */
type Texts = Map<string, string | undefined>;

const COMMITS_AT_ONCE = 200;
const FILES_AT_ONCE = 32;

/**
 * Compares the files that these steps edited, in the steps' order. It compares blobs itself, where a patch from git
 * would depend on the user's attributes and config.
 */
export async function* scanSteps(
  repository: Repository,
  policy: Policy,
  steps: StepAfter[],
): AsyncGenerator<ScannedFile> {
  for await (const edited of oneAhead(slices(steps, COMMITS_AT_ONCE), (it) => editedBy(repository, policy, it))) {
    for await (const { files, texts } of oneAhead(slices(edited, FILES_AT_ONCE), (it) => withTexts(repository, it))) {
      yield* files.map((file) => compare(policy, file, texts));
    }
  }
}

async function editedBy(repository: Repository, policy: Policy, steps: StepAfter[]): Promise<EditedFile[]> {
  const diffs = await repository.diffs(steps.map(({ step, previous }) => ({ commit: step.commit, previous })));
  return steps.flatMap(({ step }, index) =>
    (diffs[index] ?? []).flatMap(({ path, before, after }) =>
      before && after && isWorthComparing(policy, path) ? [{ step, path, before, after }] : [],
    ),
  );
}

async function withTexts(repository: Repository, files: EditedFile[]): Promise<{ files: EditedFile[]; texts: Texts }> {
  const headers = await repository.headers([...new Set(files.flatMap(({ before, after }) => [before, after]))]);
  const small = headers.flatMap((it) => (it && it.size <= MAX_COMPARED_MIB * 1024 * 1024 ? [it.id] : []));
  const objects = await repository.objects(small);
  return { files, texts: new Map(objects.flatMap((it) => (it?.content ? [[it.id, decodeText(it.content)]] : []))) };
}

function compare(policy: Policy, { step, path, before, after }: EditedFile, texts: Texts): ScannedFile {
  if (!texts.has(before) || !texts.has(after)) return { step, blob: after, changes: undefined };
  const [older, newer] = [texts.get(before), texts.get(after)];
  return { step, blob: after, changes: older && newer ? unseenChanges(policy, step, path, older, newer) : [] };
}
