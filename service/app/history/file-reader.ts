import { LRUCache } from "lru-cache";
import type { PolicyEdit } from "../../core/ledger/step.ts";
import { MAX_FILE_BYTES, MAX_POLICY_BYTES } from "../../core/limits.ts";
import { patternSize } from "../../core/pins/files/by-pattern.ts";
import { formatOf } from "../../core/pins/files/format.ts";
import { staysUnparsed, UNPARSED } from "../../core/pins/files/prefilter.ts";
import { readPins, syntaxProblem } from "../../core/pins/files/read.ts";
import { readPinsWithoutParsing } from "../../core/pins/files/shortcut.ts";
import { unmarkedPins, withUnmarked } from "../../core/pins/files/unmarked.ts";
import { holdsVersions } from "../../core/pins/files/unreadable.ts";
import type { CustomPin, FileChange, FilePins } from "../../core/pins/types.ts";
import { customPinsFor, customPinsId } from "../../core/policy/custom-pins.ts";
import { POLICY_IS_LINK } from "../../core/policy-file/parse.ts";
import type { ChangedPath } from "../../infra/git/diff-reader.ts";
import type { GitObject } from "../../infra/git/object-reader.ts";
import type { Repository } from "../../infra/git/repository.ts";
import { Blobs, type FetchedBlobs, type KnownGaps } from "./blobs.ts";

/** What a read depends on, besides its commits. */
export interface ReadOptions extends KnownGaps {
  /** The `pins` of the policy in force. */
  customPins: CustomPin[];
}

interface Version {
  text?: string;
  filePins: FilePins;
}

/** One blob as read in one way. */
interface Slot {
  key: string;
  blob: string;
  version: Version | undefined;
}

interface FileType {
  customPins: CustomPin[];
  /** It has no extension and no entry in `pins`, so it may be anything, and is read only if it is small text. */
  isOptional: boolean;
  /** Equal for files that are read alike. Absent for those that are not read. */
  way?: string;
}

interface BatchFile extends FileType {
  path: string;
  before?: Slot;
  after?: Slot;
}

/** The changed files of some commits, fetched but not yet read. */
export interface FileBatch {
  commits: BatchFile[][];
  slots: Map<string, Slot>;
  objects: FetchedBlobs;
}

const BYTES_PER_PIN = 400;
/** Parsing a byte of YAML takes about as long as this many steps of a pattern. */
const PATTERN_STEPS_PER_BYTE = 4;
/** Even a file that is not parsed costs as much as parsing this many bytes. */
const BYTES_PER_PATH = 50;
const versions = new LRUCache<string, Version>({
  maxSize: 48 * 1024 * 1024,
  sizeCalculation: ({ text, filePins }) => 200 + (text?.length ?? 0) + filePins.pins.length * BYTES_PER_PIN,
});

/** Turns changed blobs into pins, parsing as little as it can. */
export class FileReader {
  readonly blobs: Blobs;
  private readonly types = new Map<string, FileType>();

  constructor(
    repository: Repository,
    readonly options: ReadOptions,
    /** Bytes that may be parsed on this thread. */
    budget: number,
    /** Keep replaced versions cached: if a push is refused, the next one starts from the same files. */
    private readonly keepsReplaced = true,
  ) {
    this.blobs = new Blobs(repository, options, budget);
  }

  /** Reads each commit's changed files. */
  async changes(diffs: ChangedPath[][]): Promise<FileChange[][]> {
    return this.read(await this.load(diffs));
  }

  /** Fetches what `read` needs. `earlier` holds the versions of a batch that will be read before this one. */
  async load(diffs: ChangedPath[][], earlier?: FileBatch["slots"]): Promise<FileBatch> {
    for (const diff of diffs) this.blobs.spend(diff.length * BYTES_PER_PATH);
    const slots = new Map<string, Slot>();
    const [wanted, ifSmall] = [new Set<string>(), new Set<string>()];
    const fileOf = ({ path, before, after }: ChangedPath): BatchFile[] => {
      const { customPins, isOptional, way } = this.typeOf(path);
      if (way === undefined || !(before || after)) return [];
      const slotOf = (blob: string | undefined): Slot | undefined => {
        if (blob === undefined) return undefined;
        const key = `${blob} ${way}`;
        let slot = slots.get(key) ?? earlier?.get(key);
        if (!slot) {
          slot = { key, blob, version: versions.get(key) };
          if (!slot.version) (isOptional ? ifSmall : wanted).add(blob);
        }
        slots.set(key, slot);
        return slot;
      };
      return [{ path, customPins, isOptional, before: slotOf(before), after: slotOf(after) }];
    };
    const commits = diffs.map((diff) => diff.flatMap(fileOf));
    return { commits, slots, objects: await this.blobs.fetch([...wanted], [...ifSmall]) };
  }

  read({ commits, objects }: FileBatch): FileChange[][] {
    const version = (file: BatchFile, slot: Slot, earlier?: Version): Version => {
      slot.version ??= this.parse(file, slot, objects.get(slot.blob), earlier);
      return slot.version;
    };
    return commits.map((files) =>
      files.map((file) => {
        const { path, before, after } = file;
        const earlier = before && version(file, before);
        const later = after && version(file, after, earlier);
        // History seldom comes back to a version that it has replaced, and old texts would crowd out those in use.
        if (before && after && !this.keepsReplaced) versions.delete(before.key);
        return {
          path,
          before: before && earlier && { blob: before.blob, ...earlier },
          after: after &&
            later && { blob: after.blob, text: later.text, filePins: this.pinsAfter(file, earlier, later) },
        };
      }),
    );
  }

  async policy({ after: blob, link }: ChangedPath): Promise<PolicyEdit> {
    if (link !== undefined) return { blob: link, problem: POLICY_IS_LINK };
    if (blob === undefined) return {};
    const objects = await this.blobs.fetch([blob]);
    return { blob, ...this.blobs.contentOf(blob, objects.get(blob), MAX_POLICY_BYTES) };
  }

  private typeOf(path: string): FileType {
    let type = this.types.get(path);
    if (type) return type;
    const [format, customPins] = [formatOf(path), customPinsFor(this.options.customPins, path)];
    type = { customPins, isOptional: format === "bare" && customPins.length === 0 };
    // Per repository, so that naming another repository's blob reveals nothing of it.
    if (format !== "none" || customPins.length > 0)
      type.way = `${format} ${customPinsId(customPins)} ${this.blobs.repository.gitDir}`;
    this.types.set(path, type);
    return type;
  }

  /** Looks again at a file that has lost pins, to see what became of them. */
  private pinsAfter({ path, customPins }: BatchFile, earlier: Version | undefined, later: Version): FilePins {
    const { text } = later;
    let { filePins } = later;
    if (!earlier || text === undefined || filePins.problem) return filePins;
    const unmarked = unmarkedPins(earlier.filePins, filePins);
    if (unmarked.length > 0) {
      this.spend(text, customPins);
      filePins = withUnmarked(path, text, customPins, filePins, unmarked);
    }
    if (filePins.pins.length > 0 || filePins.templateProblem || !holdsVersions(earlier.filePins)) return filePins;
    // A template did not parse before either.
    if (earlier.filePins.templateProblem) return filePins;
    // Text with no sign of a pin is never parsed, so it may be broken.
    this.spend(text, []);
    return { ...filePins, problem: syntaxProblem(path, text) };
  }

  private spend(text: string, customPins: CustomPin[]): void {
    this.blobs.spend(text.length * (1 + patternSize(customPins) / PATTERN_STEPS_PER_BYTE));
  }

  private parse(file: BatchFile, { key, blob }: Slot, object: GitObject | undefined, earlier?: Version): Version {
    const { text, problem } = this.blobs.contentOf(blob, object, MAX_FILE_BYTES);
    if (text === undefined) return { filePins: file.isOptional ? { pins: [] } : { pins: [], problem } };
    const before = earlier?.text === undefined ? undefined : { text: earlier.text, filePins: earlier.filePins };
    let filePins = before && (staysUnparsed(before, text) ? UNPARSED : readPinsWithoutParsing(before, text));
    if (!filePins) {
      this.spend(text, file.customPins);
      filePins = readPins(file.path, text, file.customPins);
    }
    const version = { text, filePins };
    versions.set(key, version);
    return version;
  }
}
