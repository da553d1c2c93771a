import { LRUCache } from "lru-cache";
import { endsOf, isNamedAfterTitle, type RepositoryNames } from "../names/repository-index.ts";
import { matchesGlobs } from "../policy/glob.ts";
import { globProblem, isExclusion } from "../policy/glob-syntax.ts";

/** `matchesGlobs` compiles each list once, so a glob keeps its list. */
const lists = new LRUCache<string, string[]>({ max: 500, memoMethod: (glob) => [glob.toLowerCase()] });
/** Each request matches its globs against every repository, on the thread that also judges pushes. */
const answers = new LRUCache<string, boolean>({ maxSize: 5_000_000, sizeCalculation: (_answer, key) => key.length });

export function looksLikeGlob(text: string): boolean {
  return /[*?]|\[.+\]|\{.*,.*\}/.test(text);
}

/** Why a glob is invalid, or would not fit what was probably meant. */
export function repositoryGlobProblem(glob: string): string | undefined {
  if (isExclusion(glob)) return 'starts with "!"; name the repositories that it is for';
  if (/[\s,]/.test(glob.replace(/\{\S*\}/g, ""))) return "has a space or a comma; write a choice as {ops,lab}/*";
  return globProblem(glob, "branch");
}

/** A host's name counts whole or by its last segment, so that `ops/*` does not reach into `finance/ops/`. */
function spellingsOf(repository: RepositoryNames): string[] {
  const { name, title, host } = repository;
  const titles = title === null ? [] : [title, ...(host ? [`@${host}/${title}`] : []), ...endsOf(title).slice(0, 1)];
  return isNamedAfterTitle(repository) ? titles : [...titles, ...endsOf(name)];
}

/** In any case, as names are looked up. Only present names count, so access follows a transfer. */
export function fitsRepository(glob: string, repository: RepositoryNames): boolean {
  const key = `${glob}\0${repository.name}\0${repository.title ?? ""}\0${isNamedAfterTitle(repository)}`;
  const known = answers.get(key);
  if (known !== undefined) return known;
  const fits = spellingsOf(repository).some((it) => matchesGlobs(lists.memo(glob), "branch", it.toLowerCase()));
  answers.set(key, fits);
  return fits;
}
