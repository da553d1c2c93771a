import { createHash } from "node:crypto";
import { join } from "node:path";
import { Semaphore } from "async-mutex";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../core/errors.ts";
import type { OnLookup } from "../../core/evidence/answer.ts";
import { isSourceAllowed, sourceLabel } from "../../core/policy/sources.ts";
import { GitError } from "../git/run.ts";
import { localPathOf, SourceClone } from "../git/source-clone.ts";
import { gitWords, withoutUserInfo } from "../git/words.ts";
import { Source } from "./source.ts";

/** Pushers choose image names, and so the URLs that `{name}` makes. */
const MAX_OPEN = 1000;
const FETCHES_AT_ONCE = 16;
const FETCH_AHEAD_MS = 60_000;
/** A source that no pin has asked for in this long is no longer fetched ahead. */
const IDLE_MS = 7 * 24 * 60 * 60_000;

interface SourcesOptions {
  /** Globs on URLs and paths. No other source is read. */
  allowed: string[];
  /** Where the clones are kept. */
  folder: string;
  /** Reads a source on this machine where it is, with no clone. For a command that keeps nothing. */
  readsInPlace?: boolean;
  onLookup?: OnLookup;
  /** Gets git's own words, without credentials. */
  onFailure?(url: string, words: string): void;
}

/** The source repositories that the operator allows. */
export class Sources {
  private readonly opened = new LRUCache<string, Source>({
    max: MAX_OPEN,
    ttl: IDLE_MS,
    updateAgeOnGet: true,
    dispose: ({ graph }) => graph.clear(),
  });
  private readonly fetches = new Semaphore(FETCHES_AT_ONCE);
  private readonly closing = new AbortController();

  constructor(private readonly options: SourcesOptions) {}

  /** Undefined if the operator does not allow it. Nothing is contacted before it is refreshed. */
  open(url: string): Source | undefined {
    const source = this.opened.get(url);
    if (source || !isSourceAllowed(this.options.allowed, url)) return source;
    const made = this.make(url);
    this.opened.set(url, made);
    return made;
  }

  /** Fetches each source that is in use about once a minute, one after another, until `close`. */
  fetchAhead(every: number = FETCH_AHEAD_MS): void {
    const round = async (): Promise<void> => {
      // One that has never answered is tried only when a pin asks for it.
      const known = [...this.opened.values()].filter(({ graph }) => !graph.isEmpty);
      for (const source of known)
        if (source.busySince === undefined) await source.refresh(performance.now() - every / 2);
      if (!this.closing.signal.aborted) this.fetchAhead(every);
    };
    setTimeout(round, every).unref();
  }

  close(): void {
    this.closing.abort();
  }

  private make(url: string): Source {
    const { folder, readsInPlace, onLookup, onFailure } = this.options;
    // The URL comes from a policy, so it never becomes part of a path.
    const path = join(folder, `${createHash("sha256").update(url).digest("hex").slice(0, 32)}.git`);
    const place = (readsInPlace && localPathOf(url)) || new SourceClone(path, url);
    return new Source(sourceLabel(url), place, {
      signal: this.closing.signal,
      limit: (fetch) => this.fetches.runExclusive(fetch),
      onFetched: (seconds, error) => {
        onLookup?.({ kind: "source", outcome: error ? "unknown" : "present", isCached: false, seconds });
        if (!error || this.closing.signal.aborted) return;
        onFailure?.(withoutUserInfo(url), gitWords(error instanceof GitError ? error.stderr : messageOf(error)));
      },
    });
  }
}
