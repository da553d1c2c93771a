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
  const kinds = was.pins.filter(({ tag, digest }) => tag || digest).map(({ kind }) => kind);
  return kinds.includes(undefined) ? { file: path, problem } : { file: path, problem, kind: kinds[0] };
}
