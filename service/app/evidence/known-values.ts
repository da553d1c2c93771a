import type { ImageDetails } from "../../core/evidence/answer.ts";
import type { CommitGraph } from "../../core/evidence/commit-graph.ts";
import { hashesIn } from "../../core/evidence/hashes.ts";
import { isBuildTime } from "../../core/evidence/order.ts";
import type { Provenance } from "../../core/evidence/types.ts";
import type { NamedCommit, ValueFacts } from "../../core/ledger/evidence.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { pinValue } from "../../core/pins/value.ts";
import { settingsFor } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { Direction } from "../../core/tags/types.ts";

/** A repository whose commits values may name. */
export interface CommitSet {
  label: string;
  graph: CommitGraph;
}

/** What registries have said of one repository's images. */
export class KnownImages {
  /** Rises whenever an answer of `watch` has changed. */
  revision = 0;
  private readonly details = new Map<string, ImageDetails>();
  private readonly watched = new Set<string>();

  /** With no registry allowed, nothing is ever added. */
  constructor(private readonly mayGrow: boolean) {}

  get(pin: PlacedPin): ImageDetails | undefined {
    return this.mayGrow ? this.details.get(keyOf(pin)) : undefined;
  }

  /** Like `get`, for an answer that will be kept. */
  watch(pin: PlacedPin): ImageDetails | undefined {
    const details = this.get(pin);
    if (this.mayGrow && !details) this.watched.add(keyOf(pin));
    return details;
  }

  set(pin: PlacedPin, details: ImageDetails): void {
    this.details.set(keyOf(pin), details);
    if (this.watched.delete(keyOf(pin))) this.revision++;
  }
}

function keyOf(pin: PlacedPin): string {
  return `${pin.source ?? ""} ${pin.image} ${pinValue(pin)}`;
}

/** The commit that hashes name. Undefined if they name none, or more than one. */
export function commitNamedBy(hashes: string[], sets: CommitSet[], look: "find" | "watch"): NamedCommit | undefined {
  let named: NamedCommit | undefined;
  for (const hash of hashes) {
    for (const { label, graph } of sets) {
      for (const { id, isOnDefault } of graph[look](hash)) {
        if (named && named.id !== id) return undefined;
        if (!named?.isOnDefault) named = isOnDefault ? { id, source: label, isOnDefault } : { id, source: label };
      }
    }
  }
  return named;
}

/** Answers from what has been fetched. Once one of its answers has changed, it is outdated and must be replaced. */
export class KnownValues implements Provenance {
  /** Each graph that was asked, with its revision then. */
  private readonly asked = new Map<CommitGraph, number>();
  private readonly imagesRevision: number;
  /** The answers that nothing can change. The rules ask about each value several times. */
  private readonly settled = new WeakMap<PlacedPin, ValueFacts>();

  constructor(
    private readonly policy: Policy,
    private readonly setsFor: (pin: PlacedPin) => CommitSet[],
    private readonly images: KnownImages,
  ) {
    this.imagesRevision = images.revision;
  }

  get isOutdated(): boolean {
    return (
      this.images.revision !== this.imagesRevision || [...this.asked].some(([graph, then]) => graph.revision !== then)
    );
  }

  factsOf(pin: PlacedPin): ValueFacts | undefined {
    const hashes = hashesIn(pin.tag);
    const settled = hashes.length > 0 && this.settled.get(pin);
    if (settled) return settled;
    const details = this.images.watch(pin);
    if (hashes.length === 0 && !details) return undefined;
    const { order } = settingsFor(this.policy, pin.file, pin.image);
    if (order === "none") return undefined;
    const sets = this.setsFor(pin);
    for (const { graph } of sets) if (!this.asked.has(graph)) this.asked.set(graph, graph.revision);
    const commit =
      commitNamedBy(hashes, sets, "watch") ?? commitNamedBy(hashesIn(details?.revision ?? ""), sets, "watch");
    const created = order === "built" && isBuildTime(details?.created) ? details.created : undefined;
    const facts = { commit, created };
    if (commit?.isOnDefault && !details && order !== "built") this.settled.set(pin, facts);
    return commit || created ? facts : undefined;
  }

  readonly ancestry = (from: string, to: string): Direction | undefined => this.graphWith(from, to)?.ancestry(from, to);

  distance(ancestor: string, descendant: string): number | undefined {
    return this.graphWith(ancestor, descendant)?.distance(ancestor, descendant);
  }

  private graphWith(a: string, b: string): CommitGraph | undefined {
    for (const graph of this.asked.keys()) if (graph.has(a) && graph.has(b)) return graph;
    return undefined;
  }
}
