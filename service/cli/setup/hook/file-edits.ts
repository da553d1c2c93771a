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

/** File changes that can be undone, so that a failed install leaves nothing half done. */
export class FileEdits {
  private readonly undoSteps: (() => void)[] = [];

  folder(path: string): void {
    if (exists(path)) return;
    this.folder(dirname(path));
    mkdirSync(path);
    this.undoSteps.push(() => rmSync(path, { recursive: true, force: true }));
    this.chownToFolderOwner(path);
  }

  /** Atomic: a concurrent push sees the old file or the new one, never a partial one. */
  write(path: string, content: string | Buffer, mode: number): void {
    const old = exists(path) ? { content: readFileSync(path), mode: statSync(path).mode } : undefined;
    this.replace(path, content, mode);
    this.undoSteps.push(() => (old ? this.replace(path, old.content, old.mode) : rmSync(path, { force: true })));
  }

  move(from: string, to: string): void {
    renameSync(from, to);
    this.undoSteps.push(() => renameSync(to, from));
  }

  link(target: string, path: string): void {
    symlinkSync(target, path);
    this.undoSteps.push(() => rmSync(path, { force: true }));
    this.chownToFolderOwner(path);
  }

  undo(): void {
    for (const step of this.undoSteps.splice(0).reverse()) step();
  }

  private replace(path: string, content: string | Buffer, mode: number): void {
    // Hosts run every executable in a hooks folder, so the temporary file becomes executable only at the last moment.
    const temporary = `${path}.${process.pid}~`;
    try {
      writeFileSync(temporary, content, { mode: 0o600 });
      this.chownToFolderOwner(temporary);
      chmodSync(temporary, mode & 0o777);
      renameSync(temporary, path);
    } finally {
      if (exists(temporary)) rmSync(temporary);
    }
  }

  /** What root installs must belong to the user that git runs as. */
  private chownToFolderOwner(path: string): void {
    if (process.getuid?.() !== 0) return;
    const { uid, gid } = statSync(dirname(path));
    lchownSync(path, uid, gid);
  }
}
