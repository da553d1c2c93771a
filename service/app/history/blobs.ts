import { MAX_FILE_BYTES } from "../../core/limits.ts";
import { MAX_BARE_BYTES } from "../../core/pins/files/format.ts";
import { decodeText } from "../../core/pins/text.ts";
import type { GitObject } from "../../infra/git/object-reader.ts";
import { MissingObjects, type Repository } from "../../infra/git/repository.ts";

/** How to treat objects that the repository lacks. */
export interface KnownGaps {
  /** Sizes that the host has reported. It does not send an object that is too large to be read. */
  sizes?: Record<string, number>;
  /** Objects that the host lacks too. */
  absent?: string[];
  /** No more objects can be requested, so any that is missing counts as absent. */
  final?: boolean;
  /**
   * The repository is a full clone. A missing commit belongs to another repository, and a missing file means damage.
   */
  whole?: boolean;
}

/** The work is too much for the event loop, and must move to a worker thread. */
export class OverBudget extends Error {}

type Content = { text: string; problem?: undefined } | { text?: undefined; problem: string };

export type FetchedBlobs = Map<string, GitObject | undefined>;

/** Larger fetches move to a worker, since a busy event loop reads only a little of git's output at each turn. */
const MAX_INLINE_FETCH_BYTES = 1024 * 1024;

/** Fetches files for one read, and keeps count of the work that it does on this thread. */
export class Blobs {
  private readonly absent: Set<string>;

  constructor(
    readonly repository: Repository,
    private readonly gaps: KnownGaps,
    /** Bytes that may still be parsed on this thread. */
    private budget: number,
  ) {
    this.absent = new Set(gaps.absent);
  }

  isForeignCommit(id: string): boolean {
    return this.gaps.whole === true || !this.mayBeSent(id);
  }

  isAbsent(id: string): boolean {
    return this.gaps.final === true || this.absent.has(id);
  }

  spend(bytes: number): void {
    this.budget -= bytes;
    if (this.budget < 0) throw new OverBudget();
  }

  /**
   * Fetches all at once, so that one reply to the hook names all that are missing. Of `ifSmall`, those over
   * `MAX_BARE_BYTES` are left where they are.
   */
  async fetch(blobs: string[], ifSmall: string[] = []): Promise<FetchedBlobs> {
    const { repository } = this;
    const headers = await repository.headers(ifSmall);
    const small = ifSmall.filter((id, index) => !headers[index] && this.mayBeSent(id, MAX_BARE_BYTES));
    const wanted = [...blobs, ...ifSmall.filter((_, index) => (headers[index]?.size ?? Infinity) <= MAX_BARE_BYTES)];
    if (Number.isFinite(this.budget) && (await repository.bytesToRead(wanted)) > MAX_INLINE_FETCH_BYTES) {
      throw new OverBudget();
    }
    const found = await repository.objects(wanted);
    const objects = wanted.filter((id, index) => !found[index] && this.mayBeSent(id));
    if (objects.length + small.length > 0) throw new MissingObjects({ objects, small });
    return new Map(wanted.map((id, index) => [id, found[index]]));
  }

  contentOf(blob: string, object: GitObject | undefined, limit: number): Content {
    const size = object?.size ?? this.gaps.sizes?.[blob];
    if (size !== undefined && size > limit) {
      const named = limit >= 1024 * 1024 ? `${limit / 1024 / 1024} MiB` : `${limit / 1024} KiB`;
      return { problem: `it has ${size} bytes, over the limit of ${named}` };
    }
    if (!object?.content) return { problem: "its content is missing from the repository, or over the size limit" };
    const text = decodeText(object.content);
    return text === undefined ? { problem: "it is binary, not text" } : { text };
  }

  /** Whether the host could send this missing object, if it were asked. */
  mayBeSent(id: string, limit: number = MAX_FILE_BYTES): boolean {
    return (this.gaps.sizes?.[id] ?? 0) <= limit && !this.isAbsent(id);
  }
}
