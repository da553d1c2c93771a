import type { AnswerReader } from "./coprocess.ts";

export interface GitObject {
  id: string;
  type: string;
  size: number;
  /** Absent when the object is over the size limit. A commit is cut off there instead. */
  content?: Buffer;
}

const NEWLINE = 10;
const HEADER = /^([0-9a-f]+) (blob|tree|commit|tag) (\d+)$/;

/** Reads `count` answers of `git cat-file --batch-command`. A missing object is undefined. */
export class ObjectReader implements AnswerReader<(GitObject | undefined)[]> {
  private readonly objects: (GitObject | undefined)[] = [];
  private header = "";
  private open: { object: GitObject; received: number } | undefined;

  constructor(
    private readonly count: number,
    private readonly maxBytes: number,
    /** For answers to `info`, which have a header and no content. */
    private readonly isHeaderOnly = false,
  ) {}

  feed(chunk: Buffer): Buffer | undefined {
    let at = 0;
    while (this.objects.length < this.count) {
      if (at >= chunk.length) return undefined;
      at = this.open ? this.readContent(this.open, chunk, at) : this.readHeader(chunk, at);
    }
    return chunk.subarray(at);
  }

  answer(): (GitObject | undefined)[] {
    return this.objects;
  }

  private readHeader(chunk: Buffer, at: number): number {
    const end = chunk.indexOf(NEWLINE, at);
    this.header += chunk.toString("latin1", at, end < 0 ? chunk.length : end);
    if (end < 0) return chunk.length;
    const [, id, type, digits] = HEADER.exec(this.header) ?? [];
    this.header = "";
    if (id && type && this.isHeaderOnly) {
      this.objects.push({ id, type, size: Number(digits) });
    } else if (id && type) {
      const size = Number(digits);
      const isKept = size <= this.maxBytes || type === "commit";
      const content = isKept ? Buffer.allocUnsafe(Math.min(size, this.maxBytes)) : undefined;
      this.open = { object: { id, type, size, content }, received: 0 };
    } else {
      this.objects.push(undefined);
    }
    return end + 1;
  }

  private readContent(open: { object: GitObject; received: number }, chunk: Buffer, at: number): number {
    const { object } = open;
    // A newline follows the content.
    const taken = Math.min(object.size + 1 - open.received, chunk.length - at);
    const { content } = object;
    if (content && open.received < content.length) chunk.copy(content, open.received, at, at + taken);
    open.received += taken;
    if (open.received > object.size) {
      this.objects.push(object);
      this.open = undefined;
    }
    return at + taken;
  }
}
