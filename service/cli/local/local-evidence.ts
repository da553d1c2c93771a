import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type GatherOptions, gatherEvidence } from "../../app/evidence/gather.ts";
import type { EvidenceOptions } from "../../app/evidence/outside.ts";
import { RepoEvidence } from "../../app/evidence/repo-evidence.ts";
import type { Evidence } from "../../core/evidence/types.ts";
import type { PinEvent } from "../../core/ledger/ledger.ts";
import { Registries } from "../../infra/registry/registries.ts";
import { Sources } from "../../infra/sources/sources.ts";
import { printWarning } from "../../infra/terminal.ts";
import { type CheckedBranches, findBranches } from "./default-branch.ts";
import type { LocalRepository } from "./local-repository.ts";
import type { History } from "./read-history.ts";

/** Runs a command with what its flags allow. A source that is not on this machine is cloned for as long as that takes. */
export async function withEvidence<T>(
  { allowSource = [], allowRegistry = [] }: EvidenceOptions,
  work: (evidence: RepoEvidence) => Promise<T>,
): Promise<T> {
  const folder = allowSource.length > 0 ? await mkdtemp(join(tmpdir(), "highwater-sources-")) : "";
  const sources = new Sources({
    allowed: allowSource,
    folder,
    readsInPlace: true,
    onFailure: (url, words) => printWarning(`Could not read the source ${url}: ${words}`),
  });
  const registries = new Registries({ allowed: allowRegistry });
  try {
    return await work(new RepoEvidence({ sources, registries }));
  } finally {
    sources.close();
    if (folder) await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** For judging or showing the branch at `tip`. `proposed` are commits that have not landed on it. */
export function localGathering(
  { repository }: LocalRepository,
  tip: string,
  { baseName, main }: CheckedBranches,
  proposed: string[] = [],
): GatherOptions {
  // With no default branch known, as in a CI job's checkout, the branch is taken for it.
  const isDefault = !main || baseName === main.name;
  const defaults = [...(main ? [main.tip] : []), ...(isDefault ? [tip] : [])];
  return { own: { repository, defaults, others: [tip, ...proposed] }, fetchesOnce: true };
}

/** Looks up these events of a history, and warns of what could not be asked. */
export async function lookUpHistory(
  local: LocalRepository,
  options: EvidenceOptions,
  history: History,
  events: PinEvent[],
): Promise<Evidence> {
  const gathering = localGathering(local, history.tip, await findBranches(local.gitDir, history.revision));
  const evidence = await withEvidence(options, (it) => gatherEvidence(it, history, events, gathering));
  for (const gap of new Set(events.flatMap((event) => evidence.lookupFor(event)?.gaps ?? []))) {
    printWarning(`[unverified] ${gap} Floors may be lacking.`);
  }
  return evidence;
}
