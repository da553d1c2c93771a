import type { Provenance } from "../../core/evidence/types.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { formatOfId } from "../../infra/git/pack.ts";
import type { RepoHandle } from "../history/repositories.ts";
import type { RepoState } from "./repo-state.ts";

/**
 * What this replica has on disk of these pins' sources, for showing floors when no host is at hand. `isComplete` is
 * false while a source is fetched for the first time.
 */
export async function storedProvenance(
  handle: RepoHandle,
  { policy, ledgers, defaultBranch }: RepoState,
  pins: PlacedPin[],
): Promise<{ provenance: Provenance; isComplete: boolean }> {
  const others = [...ledgers.values()].flatMap(({ tip }) => tip ?? []);
  const main = ledgers.get(defaultBranch)?.tip;
  const repository = handle.onDisk(formatOfId(others[0]))?.repository;
  const isComplete = await handle.evidence.load(
    policy,
    pins,
    repository && { repository, defaults: main ? [main] : [], others },
  );
  return { provenance: handle.evidence.provenance(policy), isComplete };
}
