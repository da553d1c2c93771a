import { UserError } from "../../core/errors.ts";
import { MalformedRequest } from "./request.ts";

const MAX_HEAD_BYTES = 16 * 1024 * 1024;

export class RequestTooLarge extends UserError {}

/** A request's body: lines of text, an empty line, then a pack. */
export class Body {
  private readonly chunks: AsyncIterator<Buffer>;
  private afterHead: Buffer | undefined;
  private received = 0;

  constructor(
    source: AsyncIterable<Buffer>,
    private readonly maxBytes: number,
  ) {
    this.chunks = source[Symbol.asyncIterator]();
  }

  async head(): Promise<string> {
    const parts: Buffer[] = [];
    for (let chunk = await this.next(); chunk; chunk = await this.next()) {
      const straddles = parts.at(-1)?.at(-1) === 10 && chunk[0] === 10;
      const end = straddles ? -1 : chunk.indexOf("\n\n");
      const isLast = straddles || end >= 0;
      if (this.received - (isLast ? chunk.length - end - 2 : 0) > MAX_HEAD_BYTES) {
        throw new RequestTooLarge("The request's header is over the limit of 16 MiB.");
      }
      if (isLast) {
        this.afterHead = chunk.subarray(end + 2);
        return Buffer.concat([...parts, chunk.subarray(0, end + 1)])
          .toString()
          .slice(0, -1);
      }
      if (chunk.length > 0) parts.push(chunk);
    }
    throw new MalformedRequest("no empty line ends its header");
  }

  async *pack(): AsyncGenerator<Buffer> {
    if (this.afterHead?.length) yield this.afterHead;
    for (let chunk = await this.next(); chunk; chunk = await this.next()) yield chunk;
  }

  /** Reads the rest of the body. Curl reads no reply while it is sending, so an early one would look like an outage. */
  async drain(): Promise<void> {
    try {
      while (await this.next());
    } catch {
      // Too large, or cut off: either way there is no more to wait for.
    }
  }

  private async next(): Promise<Buffer | undefined> {
    const { done, value } = await this.chunks.next();
    if (done) return undefined;
    this.received += value.length;
    if (this.received > this.maxBytes) {
      throw new RequestTooLarge(
        `The request is over the limit of ${this.maxBytes} bytes. Push less at once, or raise --max-request-size.`,
      );
    }
    return value;
  }
}
