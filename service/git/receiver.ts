import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { outputOf, startGit } from "./run.ts";

/** A git that stores the pack which it reads. */
export interface Receiver {
  child: ChildProcessWithoutNullStreams;
  done: Promise<unknown>;
}

const COMMANDS = {
  // The mirror is a cache, and a pusher is waiting.
  "unpack-objects": ["-c", "core.looseCompression=0", "-c", "core.fsync=none", "unpack-objects", "-q"],
  "index-pack": ["index-pack", "--stdin"],
};
/** By then the pusher has its answer. */
const SPARE_DELAY_MS = 25;

export function startReceiver(gitDir: string, command: keyof typeof COMMANDS): Receiver {
  const child = startGit(gitDir, COMMANDS[command]);
  const done = outputOf(child, command);
  // A spare that is never fed fails with nobody waiting.
  done.catch(() => {});
  return { child, done };
}

export async function feed({ child, done }: Receiver, start: Buffer, rest: AsyncIterator<Buffer>): Promise<void> {
  const ended = done.catch(() => {});
  try {
    for (let next: IteratorResult<Buffer> = { value: start }; !next.done; next = await rest.next()) {
      if (child.stdin.destroyed) break;
      if (!child.stdin.write(next.value)) await Promise.race([once(child.stdin, "drain").catch(() => {}), ended]);
    }
  } finally {
    child.stdin.end();
  }
  await done;
}

/** Starting git is the largest part of judging a small push, so the next push's git is started ahead of it. */
export class SpareUnpacker {
  private spare: Receiver | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly gitDir: string) {}

  take(): Receiver {
    const isAlive = this.spare?.child.exitCode === null && this.spare.child.signalCode === null;
    const receiver = isAlive && this.spare ? this.spare : startReceiver(this.gitDir, "unpack-objects");
    this.spare = undefined;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.spare = startReceiver(this.gitDir, "unpack-objects");
    }, SPARE_DELAY_MS).unref();
    return receiver;
  }

  close(): void {
    clearTimeout(this.timer);
    this.spare?.child.stdin.end();
    this.spare = undefined;
  }
}
