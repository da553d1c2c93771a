import {
  chmodSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { codeOf, UserError } from "../../../core/errors.ts";

export function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return false;
    throw new UserError(`Cannot read ${path} (${codeOf(error)}). Run as the repository's owner.`);
  }
}

/** Changes to files that can be taken back, so that a failed install leaves nothing half done. */
export class FileEdits {
  private readonly undoing: (() => void)[] = [];

  folder(path: string): void {
    if (exists(path)) return;
    this.folder(dirname(path));
    mkdirSync(path);
    this.undoing.push(() => rmSync(path, { recursive: true, force: true }));
    this.adopt(path);
  }

  /** A push that runs meanwhile sees the old file or the new one, never a part. */
  write(path: string, content: string | Buffer, mode: number): void {
    const old = exists(path) ? { content: readFileSync(path), mode: statSync(path).mode } : undefined;
    this.replace(path, content, mode);
    this.undoing.push(() => (old ? this.replace(path, old.content, old.mode) : rmSync(path, { force: true })));
  }

  move(from: string, to: string): void {
    renameSync(from, to);
    this.undoing.push(() => renameSync(to, from));
  }

  link(target: string, path: string): void {
    symlinkSync(target, path);
    this.undoing.push(() => rmSync(path, { force: true }));
    this.adopt(path);
  }

  undo(): void {
    for (const step of this.undoing.splice(0).reverse()) step();
  }

  private replace(path: string, content: string | Buffer, mode: number): void {
    // Hosts run every executable in a hooks folder, so the draft becomes one only at the last moment.
    const draft = `${path}.${process.pid}~`;
    try {
      writeFileSync(draft, content, { mode: 0o600 });
      this.adopt(draft);
      chmodSync(draft, mode & 0o777);
      renameSync(draft, path);
    } finally {
      if (exists(draft)) rmSync(draft);
    }
  }

  /** What root installs must belong to the user that git runs as. */
  private adopt(path: string): void {
    if (process.getuid?.() !== 0) return;
    const { uid, gid } = statSync(dirname(path));
    lchownSync(path, uid, gid);
  }
}
