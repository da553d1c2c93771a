import { LRUCache } from "lru-cache";
import type { PolicyEdit } from "../../core/ledger/step.ts";
import { MAX_FILE_BYTES, MAX_POLICY_BYTES } from "../../core/limits.ts";
import { readerKind, readPins, syntaxProblem } from "../../core/pins/files/read.ts";
import { readPinsWithoutParsing } from "../../core/pins/files/shortcut.ts";
import { decodeText } from "../../core/pins/text.ts";
import type { CustomPin, FileChange, FilePins } from "../../core/pins/types.ts";
import type { ChangedPath } from "../../infra/git/diff-reader.ts";
import type { GitObject } from "../../infra/git/object-reader.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { MissingObjects } from "../../infra/git/repository.ts";

/** How to treat objects that the repository lacks. */
export interface KnownGaps {
  /** Sizes of objects that were too large to send. */
  oversized?: Record<string, number>;
  /** Objects that the host lacks too. */
  absent?: string[];
  /** No more objects can be requested, so any that is missing counts as absent. */
  final?: boolean;
  /**
   * The repository is a full clone. A missing commit belongs to another repository, and a missing file means damage.
   */
  whole?: boolean;
}

/** What a read depends on, besides its commits. */
export interface ReadOptions extends KnownGaps {
  /** The `pins` of the policy in force. */
  customPins: CustomPin[];
}

/** The work is too much for the event loop, and must move to a worker thread. */
export class OverBudget extends Error {}

type Content = { text: string; problem?: undefined } | { text?: undefined; problem: string };

interface Version {
  text?: string;
  filePins: FilePins;
}

/** One blob as parsed by one kind of reader. */
interface Slot {
  key: string;
  blob: string;
  version: Version | undefined;
}

/** The changed files of some commits, fetched but not yet read. */
export interface FileBatch {
  commits: { path: string; before?: Slot; after?: Slot }[][];
  slots: Map<string, Slot>;
  objects: Map<string, GitObject | undefined>;
}

/** Larger fetches move to a worker, since a busy event loop reads only a little of git's output at each turn. */
const MAX_INLINE_FETCH_BYTES = 1024 * 1024;
const BYTES_PER_PIN = 400;
const versions = new LRUCache<string, Version>({
  maxSize: 48 * 1024 * 1024,
  sizeCalculation: ({ text, filePins }) => 200 + (text?.length ?? 0) + filePins.pins.length * BYTES_PER_PIN,
});

export function holdsVersions(filePins: FilePins | undefined): boolean {
  return filePins?.pins.some(({ tag, digest }) => tag || digest) ?? false;
}

/** Turns changed blobs into pins, parsing as little as it can. */
export class FileReader {
  constructor(
    private readonly repository: Repository,
    private readonly gaps: ReadOptions,
    /** Bytes that may still be parsed on this thread. */
    private budget: number,
    /** Keep replaced versions cached: if a push is refused, the next one starts from the same files. */
    private readonly keepsReplaced = true,
  ) {}

  isForeignCommit(id: string): boolean {
    return this.gaps.whole === true || this.isAbsent(id);
  }

  private isAbsent(id: string): boolean {
    return this.gaps.final === true || (this.gaps.absent?.includes(id) ?? false);
  }

  /** Reads each commit's changed files. */
  async changes(diffs: ChangedPath[][]): Promise<FileChange[][]> {
    return this.read(await this.load(diffs));
  }

  /**
   * Fetches what `read` needs. All blobs are requested at once, so that one reply to the hook names all missing ones.
   * `earlier` holds the versions of a batch that will be read before this one.
   */
  async load(diffs: ChangedPath[][], earlier?: FileBatch["slots"]): Promise<FileBatch> {
    const slots = new Map<string, Slot>();
    const wanted = new Set<string>();
    const slotOf = (blob: string | undefined, kind: string): Slot | undefined => {
      if (blob === undefined) return undefined;
      // Per repository, so that naming another repository's blob reveals nothing of it.
      const key = `${blob} ${kind} ${this.repository.gitDir}`;
      let slot = slots.get(key) ?? earlier?.get(key);
      if (!slot) {
        slot = { key, blob, version: versions.get(key) };
        if (!slot.version) wanted.add(blob);
      }
      slots.set(key, slot);
      return slot;
    };
    const commits = diffs.map((diff) =>
      diff.flatMap(({ path, before, after }) => {
        const kind = readerKind(path);
        return kind === "none" ? [] : { path, before: slotOf(before, kind), after: slotOf(after, kind) };
      }),
    );
    return { commits, slots, objects: await this.fetch([...wanted]) };
  }

  read({ commits, objects }: FileBatch): FileChange[][] {
    const version = (path: string, slot: Slot, earlier?: Version): Version => {
      slot.version ??= this.parse(path, slot, objects.get(slot.blob), earlier);
      return slot.version;
    };
    return commits.map((files) =>
      files.map(({ path, before, after }) => {
        const earlier = before && version(path, before);
        const later = after && version(path, after, earlier);
        // History seldom comes back to a version that it has replaced, and old texts would crowd out those in use.
        if (before && after && !this.keepsReplaced) versions.delete(before.key);
        return {
          path,
          before: before && earlier && { blob: before.blob, filePins: earlier.filePins },
          after: after && later && { blob: after.blob, filePins: this.withSyntaxProblem(path, earlier, later) },
        };
      }),
    );
  }

  async policy(blob: string | undefined): Promise<PolicyEdit> {
    if (blob === undefined) return {};
    const objects = await this.fetch([blob]);
    return { blob, ...this.contentOf(blob, objects.get(blob), MAX_POLICY_BYTES) };
  }

  private async fetch(blobs: string[]): Promise<Map<string, GitObject | undefined>> {
    if (Number.isFinite(this.budget) && (await this.repository.bytesToRead(blobs)) > MAX_INLINE_FETCH_BYTES) {
      throw new OverBudget();
    }
    const objects = await this.repository.objects(blobs);
    const missing = blobs.filter((id, index) => !objects[index] && !this.gaps.oversized?.[id] && !this.isAbsent(id));
    if (missing.length > 0) throw new MissingObjects({ objects: missing });
    return new Map(blobs.map((id, index) => [id, objects[index]]));
  }

  private contentOf(blob: string, object: GitObject | undefined, limit: number): Content {
    const size = object?.size ?? this.gaps.oversized?.[blob];
    if (size !== undefined && size > limit) {
      const named = limit >= 1024 * 1024 ? `${limit / 1024 / 1024} MiB` : `${limit / 1024} KiB`;
      return { problem: `it has ${size} bytes, over the limit of ${named}` };
    }
    if (!object?.content) return { problem: "its content is missing from the repository, or over the size limit" };
    const text = decodeText(object.content);
    return text === undefined ? { problem: "it is binary, not text" } : { text };
  }

  /** Text with no sign of a pin is never parsed. So when a file's pins all vanish, parse it to see if it is broken. */
  private withSyntaxProblem(path: string, earlier: Version | undefined, { text, filePins }: Version): FilePins {
    if (text === undefined || filePins.problem || filePins.pins.length > 0 || !holdsVersions(earlier?.filePins))
      return filePins;
    this.spend(text);
    return { ...filePins, problem: syntaxProblem(path, text) };
  }

  private spend(text: string): void {
    this.budget -= text.length;
    if (this.budget < 0) throw new OverBudget();
  }

  private parse(
    path: string,
    { key, blob }: Slot,
    object: GitObject | undefined,
    earlier: Version | undefined,
  ): Version {
    const { text, problem } = this.contentOf(blob, object, MAX_FILE_BYTES);
    if (text === undefined) return { filePins: { pins: [], problem } };
    let filePins =
      earlier?.text === undefined
        ? undefined
        : readPinsWithoutParsing({ text: earlier.text, filePins: earlier.filePins }, text);
    if (!filePins) {
      this.spend(text);
      filePins = readPins(path, text);
    }
    const version = { text, filePins };
    versions.set(key, version);
    return version;
  }
}
