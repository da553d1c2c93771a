import { posix } from "node:path";
import { groupBy } from "../group-by.ts";

const LISTED_FILES = 3;

/** A few globs that cover these files. Each stays within one top folder, so that none takes in the whole repository. */
export function globsFor(files: string[]): string[] {
  const globs = [...new Set(files.map(fileGlob))].sort();
  if (globs.length <= LISTED_FILES) return globs;
  const byTopFolder = groupBy(globs, (glob) => glob.split("/", 1)[0]);
  return [...byTopFolder.values()].flatMap((own) => (own.length > 1 ? [widened(own)] : own));
}

/** `?` stands for each special character, since some have no escape. */
function fileGlob(file: string): string {
  return file.replace(/[*?[\]{}()!\\\p{C}\p{Zl}\p{Zp}]|^\s/gu, "?");
}

function widened(files: string[]): string {
  const [first = ""] = files;
  let folder = posix.dirname(first);
  while (folder.includes("/") && !files.every((file) => file.startsWith(`${folder}/`))) folder = posix.dirname(folder);
  const isShared = (partOf: (file: string) => string): boolean => files.every((it) => partOf(it) === partOf(first));
  const below = isShared(posix.dirname) ? folder : `${folder}/**`;
  if (isShared(posix.basename)) return `${below}/${posix.basename(first)}`;
  return isShared(posix.extname) && posix.extname(first) ? `${below}/*${posix.extname(first)}` : folder;
}
