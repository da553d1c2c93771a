import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { codeOf, messageOf, UserError } from "../../../core/errors.ts";
import { FileEdits } from "../hook/file-edits.ts";
import type { Bundle } from "./bundle.ts";

/** Writes the whole bundle or nothing. Only the owner can read a file that may contain the token. */
export function writeBundle({ content, isExecutable }: Bundle, out: string): void {
  const files = Array.isArray(content)
    ? content.map((file) => ({ ...file, path: join(resolve(out), file.path) }))
    : [{ path: resolve(out), content, mode: isExecutable ? 0o700 : 0o600 }];
  const edits = new FileEdits();
  try {
    for (const { path, content, mode } of files) {
      if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new Error(`${path} is not a plain file`);
      edits.folder(dirname(path));
      edits.write(path, content, mode);
    }
  } catch (error) {
    edits.undo();
    throw new UserError(`Cannot write ${out} (${codeOf(error) ?? messageOf(error)}). Give another --out.`);
  }
}
