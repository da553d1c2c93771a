import { LRUCache } from "lru-cache";
import { matchesGlobs } from "../policy/glob.ts";
import { globProblem, isExclusion } from "../policy/glob-syntax.ts";

/** `name` is what a repository is stored under, and `title` is its host's present name for it. */
interface Named {
  name: string;
  title: string | null;
}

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

function endsOf(name: string): string[] {
  return name.split("/").map((_, index, segments) => segments.slice(index).join("/"));
}

/** A host's name counts whole or by its last segment, so that `ops/*` does not reach into `finance/ops/`. */
function spellingsOf({ name, title }: Named): string[] {
  if (title === null) return endsOf(name);
  const host = /^@[^/]+\//.exec(name)?.[0];
  const whole = host ? [title, name.slice(host.length)] : [title];
  const spellings = whole.flatMap((it) => [it, `${host ?? ""}${it}`, it.slice(it.lastIndexOf("/") + 1)]);
  return host ? spellings : [...spellings, ...endsOf(name)];
}

/** In any case, as names are looked up. The stored name counts too, so a rename takes no repository away. */
export function fitsRepository(glob: string, repository: Named): boolean {
  const key = `${glob}\0${repository.name}\0${repository.title ?? ""}`;
  const known = answers.get(key);
  if (known !== undefined) return known;
  const fits = spellingsOf(repository).some((it) => matchesGlobs(lists.memo(glob), "branch", it.toLowerCase()));
  answers.set(key, fits);
  return fits;
}
