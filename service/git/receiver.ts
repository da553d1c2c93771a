import { once } from "node:events";
import { outputOf, startGit } from "./run.ts";

const COMMANDS = {
  // The mirror is a cache, and a pusher is waiting.
  "unpack-objects": ["-c", "core.looseCompression=0", "-c", "core.fsync=none", "unpack-objects", "-q"],
  "index-pack": ["index-pack", "--stdin"],
};

/** Has git store a pack, of which `start` has been read already. */
export async function feedPack(
  gitDir: string,
  command: keyof typeof COMMANDS,
  start: Buffer,
  rest: AsyncIterator<Buffer>,
): Promise<void> {
  const child = startGit(gitDir, COMMANDS[command]);
  const done = outputOf(child, command);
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
