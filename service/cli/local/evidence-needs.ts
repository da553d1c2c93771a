import { hashesIn, isSurelyHashed } from "../../core/evidence/hashes.ts";
import { registryNameOf } from "../../core/evidence/reference.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import { judgedPins } from "../../core/pin-state/status.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { askGit } from "../../infra/git/run.ts";
import { registryHostOf } from "../../infra/registry/names.ts";

/** The current pins that only a source or a registry can order. */
export interface EvidenceNeeds {
  /** Pins whose hash is a commit of this repository. */
  ownHashes: PlacedPin[];
  otherHashes: PlacedPin[];
  /** For each pin with a digest, its registry. */
  digestHosts: string[];
  /** The URL of `origin`, which may hold a password. */
  remote?: string;
}

/** Those of the hashes that name a commit of the repository. */
export async function commitsAmong(repository: Repository, hashes: string[]): Promise<Set<string>> {
  const commits = await repository.headers(hashes.map((hash) => `${hash}^{commit}`));
  // Git would also take a hash for the name of a branch or tag.
  return new Set(hashes.filter((hash, index) => commits[index]?.id.startsWith(hash)));
}

export async function evidenceNeeds(repository: Repository, ledger: Ledger, policy: Policy): Promise<EvidenceNeeds> {
  const pins = judgedPins(ledger, policy);
  const hashed = pins.filter(({ tag }) => hashesIn(tag).length > 0);
  const hashes = hashed.flatMap(({ tag }) => hashesIn(tag));
  const own = await commitsAmong(repository, hashes);
  const isOwn = ({ tag }: PlacedPin): boolean => hashesIn(tag).some((hash) => own.has(hash));
  return {
    ownHashes: hashed.filter(isOwn),
    otherHashes: hashed.filter((pin) => !isOwn(pin) && isSurelyHashed(pin.tag)),
    digestHosts: pins
      .flatMap((pin) => (pin.digest && registryNameOf(pin, ledger)) || [])
      .flatMap((name) => registryHostOf(name) ?? []),
    remote: await askGit(repository.gitDir, ["config", "remote.origin.url"]),
  };
}
