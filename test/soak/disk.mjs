import { mkdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { must, run } from "./process.mjs";

const ROOMY = "size=2g";
const SLACK_BYTES = 1 << 20;

/** Where the service keeps its data. Only a file system that the soak mounted itself is ever filled. */
export class Disk {
  static async create(path) {
    mkdirSync(path);
    const { ok } = await run("mount", ["-t", "tmpfs", "-o", ROOMY, "highwater-soak", path]);
    return Object.assign(new Disk(), { path, isOwn: ok, kind: ok ? "a tmpfs" : "a file size limit" });
  }

  /** Gives what makes room again. */
  async fill(replicas, random) {
    if (!this.isOwn) {
      const limit = (size) =>
        Promise.all(replicas.map(({ child }) => must("prlimit", [`--pid=${child.pid}`, `--fsize=${size}:`])));
      // The higher limit lets git store small objects, and stops only the database.
      await limit(this.fills++ % 2 === 0 ? random.below(100) : 4096);
      return () => limit("unlimited");
    }
    const { blocks, bfree, bsize } = statfsSync(this.path);
    const filler = join(this.path, "filler");
    await must("mount", ["-o", `remount,size=${(blocks - bfree) * bsize + SLACK_BYTES}`, this.path]);
    try {
      writeFileSync(filler, Buffer.alloc(16 * SLACK_BYTES));
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
    return async () => {
      rmSync(filler);
      await must("mount", ["-o", `remount,${ROOMY}`, this.path]);
    };
  }

  fills = 0;

  async remove() {
    if (this.isOwn) await must("umount", ["--lazy", this.path]);
  }
}
