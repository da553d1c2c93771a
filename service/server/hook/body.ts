import { UserError } from "../../core/errors.ts";
import { formatDuration } from "../../core/policy/duration.ts";
import { MalformedRequest } from "./request.ts";

const MAX_HEAD_BYTES = 16 * 1024 * 1024;
const DEFAULT_IDLE_MS = 30_000;
/** Git sends nothing until it has listed and compressed a whole history, which can take minutes. */
const PACKING_IDLE_FACTOR = 20;
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class RequestTooLarge extends UserError {}

/** The connection closed, or went silent, before the request's end. */
export class UploadCutOff extends UserError {}

/** A request's body: lines of text, an empty line, then a pack. */
export class Body {
  private readonly chunks: AsyncIterator<Buffer>;
  private afterHead: Buffer | undefined;
  private received = 0;
  private cutOff: UploadCutOff | undefined;

  constructor(
    source: AsyncIterable<Buffer>,
    private readonly maxBytes: number,
    private readonly idleMs: number = DEFAULT_IDLE_MS,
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

  /** `mayBeLarge` allows more time for the first byte. */
  async *pack(mayBeLarge = false): AsyncGenerator<Buffer> {
    const firstWait = this.idleMs * (mayBeLarge ? PACKING_IDLE_FACTOR : 1);
    const first = this.afterHead?.length ? this.afterHead : await this.next(firstWait);
    for (let chunk = first; chunk; chunk = await this.next()) yield chunk;
  }

  /** Reads the rest of the body. Curl reads no reply while it is sending, so an early one would look like an outage. */
  async drain(): Promise<void> {
    try {
      while (await this.next());
    } catch {
      // Too large, or cut off: either way there is no more to wait for.
    }
  }

  private async next(idleMs: number = this.idleMs): Promise<Buffer | undefined> {
    if (this.cutOff) throw this.cutOff;
    const { done, value } = await this.nextWithin(idleMs);
    if (done) return undefined;
    this.received += value.length;
    if (this.received > this.maxBytes) {
      throw new RequestTooLarge(
        `The request is over the limit of ${this.maxBytes} bytes. Push less at once, or raise --max-request-size.`,
      );
    }
    return value;
  }

  /** Only the wait for the sender is timed, so a request is never closed while the service works on it. */
  private nextWithin(idleMs: number): Promise<IteratorResult<Buffer>> {
    return new Promise((resolve, reject) => {
      const fail = (cause: string): void => {
        this.cutOff ??= new UploadCutOff(`${cause} Try again.`);
        reject(this.cutOff);
      };
      const stalled = (): void => fail(`The upload stood still for ${formatDuration(idleMs)}.`);
      const timer = setTimeout(stalled, Math.min(idleMs, LONGEST_TIMER_MS));
      this.chunks
        .next()
        .then(resolve, () => fail("The upload was cut off."))
        .finally(() => clearTimeout(timer));
    });
  }
}
