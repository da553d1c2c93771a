import { hashesIn } from "../../core/evidence/hashes.ts";
import type { Provenance } from "../../core/evidence/types.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { isJudged, settingsFor } from "../../core/policy/settings.ts";
import { sourceUrlsFor } from "../../core/policy/sources.ts";
import type { Policy } from "../../core/policy/types.ts";
import { GitError } from "../../infra/git/run.ts";
import type { Source } from "../../infra/sources/source.ts";
import { type CommitSet, KnownImages, KnownValues } from "./known-values.ts";
import type { Outside } from "./outside.ts";
import { type OwnCommits, OwnSource } from "./own-source.ts";

/** What has been fetched for one guarded repository's pins. All of it can be dropped, and fetched again. */
export class RepoEvidence {
  readonly own = new OwnSource();
  readonly images: KnownImages;
  private readonly known = new WeakMap<Policy, KnownValues>();
  private readonly fetchedAhead = new WeakSet<Policy>();

  constructor(readonly outside: Outside) {
    this.images = new KnownImages(outside.registries.allowsAny);
  }

  /** What is known now. It contacts nothing. */
  provenance(policy: Policy): Provenance {
    let known = this.known.get(policy);
    if (!known || known.isOutdated) {
      known = new KnownValues(policy, (pin) => this.commitSetsFor(policy, pin), this.images);
      this.known.set(policy, known);
    }
    return known;
  }

  commitSetsFor(policy: Policy, pin: PlacedPin): CommitSet[] {
    return [this.own, ...this.sourcesFor(policy, pin)];
  }

  /** Starts to fetch the sources of a policy that is new here, so that no push has to wait for a first fetch. */
  fetchAhead(policy: Policy, ledgers: Iterable<Ledger>): void {
    if (policy.sources.length === 0 || this.fetchedAhead.has(policy)) return;
    this.fetchedAhead.add(policy);
    const pins = [...ledgers].flatMap((ledger) =>
      ledger.latestEvents().flatMap(({ deleted, pin }) => (deleted ? [] : pin)),
    );
    for (const source of this.sourcesOfHashes(policy, pins)) void source.refresh(0);
  }

  /**
   * Reads what is on disk for these pins, for showing their floors. It waits for no fetch, and returns false if a first
   * one is still under way.
   */
  async load(policy: Policy, pins: PlacedPin[], own: OwnCommits | undefined): Promise<boolean> {
    const hashes = pins.flatMap((pin) => hashesOf(policy, pin));
    if (hashes.length === 0) return true;
    await (own && this.own.read(own, hashes))?.catch((error) => {
      // The next push replaces a damaged mirror. Until then, the stored evidence must do.
      if (!(error instanceof GitError)) throw error;
    });
    const sources = this.sourcesOfHashes(policy, pins);
    for (const source of sources) {
      await source.load();
      void source.refresh(0);
    }
    return sources.every(({ last }) => last !== undefined);
  }

  private sourcesOfHashes(policy: Policy, pins: PlacedPin[]): Source[] {
    const hashed = pins.filter((pin) => hashesOf(policy, pin).length > 0);
    return [...new Set(hashed.flatMap((pin) => this.sourcesFor(policy, pin)))];
  }

  private sourcesFor(policy: Policy, pin: PlacedPin): Source[] {
    return sourceUrlsFor(policy, pin).flatMap((url) => this.outside.sources.open(url) ?? []);
  }
}

function hashesOf(policy: Policy, pin: PlacedPin): string[] {
  const hashes = hashesIn(pin.tag);
  const counts =
    hashes.length > 0 && isJudged(policy, pin) && settingsFor(policy, pin.file, pin.image).order !== "none";
  return counts ? hashes : [];
}
