import type { FileChange, FilePins, UnreadableFile } from "../types.ts";
import { formatOf, isStrict } from "./format.ts";

const EMPTY = /^(?:\s|---|\.\.\.)*$/;
const NULL = /^(?:\s|---|#[^\n]*\n)*(?:(?:null|~|undefined)(?:\s|---)*)+$/i;
const MAX_EMPTY_LENGTH = 10_000;

/** Comments alone do not count as empty, since `helm template` writes those for a part that is turned off. */
export function isEmptied({ before, after }: FileChange): boolean {
  const text = after?.text;
  if (text === undefined || text.length > MAX_EMPTY_LENGTH || after?.filePins.pins.length) return false;
  return holdsVersions(before?.filePins) && (EMPTY.test(text) || NULL.test(text));
}

export function holdsVersions(filePins: FilePins | undefined): boolean {
  return filePins?.pins.some(({ tag, digest }) => tag || digest) ?? false;
}

/**
 * Says so if a commit breaks a file that held versions. A file that is read by line, or only if it happens to be YAML,
 * cannot be broken, unless the policy names it.
 */
export function brokenFile({ path, before, after }: FileChange, isNamedByPolicy: boolean): UnreadableFile | undefined {
  const was = before?.filePins;
  const problem = after?.filePins.problem ?? after?.filePins.templateProblem;
  if (!problem || !was || !holdsVersions(was)) return undefined;
  const wasParsed = isStrict(formatOf(path)) && !was.templateProblem;
  if (!wasParsed && !(isNamedByPolicy && after?.filePins.problem)) return undefined;
  return unreadableFile(path, was, problem);
}

/** The files that held versions, and that a commit replaces with one of these symbolic links, or whose folder it does. */
export function replacedByLinks(files: FileChange[], links: string[]): UnreadableFile[] {
  if (links.length === 0) return [];
  const isLink = new Set(links);
  return files.flatMap(({ path, before }) => {
    if (!before || !holdsVersions(before.filePins)) return [];
    const link = path
      .split("/")
      .map((_, index, names) => names.slice(0, index + 1).join("/"))
      .find((it) => isLink.has(it));
    const problem = `${link === path ? "it" : link} is now a symbolic link, which is not followed`;
    return link === undefined ? [] : [unreadableFile(path, before.filePins, problem)];
  });
}

function unreadableFile(path: string, was: FilePins, problem: string): UnreadableFile {
  const kinds = was.pins.filter(({ tag, digest }) => tag || digest).map(({ kind }) => kind);
  return kinds.includes(undefined) ? { file: path, problem } : { file: path, problem, kind: kinds[0] };
}
