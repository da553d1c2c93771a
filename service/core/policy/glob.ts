import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import { alternativesOf, type GlobKind, isExclusion, tokensOf, withoutRefPrefix } from "./glob-syntax.ts";

type Matcher = (name: string) => boolean;

const CACHED_NAMES = 2048;
const matchers = new WeakMap<string[], Partial<Record<GlobKind, Matcher>>>();

/**
 * Whether the last glob that matches `name` is not an exclusion. Globs run on RE2, in linear time: the pusher chooses
 * the names, and a backtracking engine takes minutes on a long name with only a few stars.
 */
export function matchesGlobs(globs: string[], kind: GlobKind, name: string): boolean {
  if (globs.length === 0) return false;
  const compiled = matchers.get(globs) ?? {};
  if (!compiled[kind]) {
    compiled[kind] = compile(globs, kind);
    matchers.set(globs, compiled);
  }
  return compiled[kind](name);
}

function compile(globs: string[], kind: GlobKind): Matcher {
  const flags = RE2JS.DOTALL | (kind === "author" || kind === "image" ? RE2JS.CASE_INSENSITIVE : 0);
  const entries = globs.map((glob) => {
    const alternatives = alternativesOf(glob) ?? [glob];
    const pattern = RE2JS.compile(alternatives.map((choice) => sourceOf(choice, kind)).join("|"), flags);
    return { pattern, included: !isExclusion(glob) };
  });
  const cache = new LRUCache<string, boolean>({ maxSize: CACHED_NAMES * 128, sizeCalculation: sizeOf });
  return (name: string): boolean => {
    const cached = cache.get(name);
    if (cached !== undefined) return cached;
    const spellings = kind === "image" ? imageSpellings(name) : [name];
    const last = entries.findLast(({ pattern }) => spellings.some((spelling) => pattern.matches(spelling)));
    const answer = last?.included ?? false;
    cache.set(name, answer);
    return answer;
  };
}

function sizeOf(_answer: boolean, name: string): number {
  return Math.max(name.length, 128);
}

function sourceOf(glob: string, kind: GlobKind): string {
  if (kind === "path") return pathSource(glob);
  if (kind === "branch") return segmentsSource(withoutRefPrefix(glob));
  return nameSource(kind === "image" ? glob.replace(/\*\*\//g, "*").replace(/\/$/, "/*") : glob);
}

/** Brackets and backslashes are literal here, as in `renovate[bot]` and `CORP\deploy`. */
function nameSource(glob: string): string {
  return glob.replace(/\*+|\?|[^*?]+/g, (part) => (part[0] === "*" ? ".*" : part === "?" ? "." : RE2JS.quote(part)));
}

/** A glob that matches a folder covers everything under it, but `folder/*` covers only the files directly in it. */
function pathSource(glob: string): string {
  const relative = glob.replace(/^(\.?\/)+/, "");
  if (relative === "" || relative === ".") return glob === "" ? "" : ".*";
  if (relative.endsWith("/")) return `${segmentsSource(relative)}.*`;
  return segmentsSource(relative) + (/(^|\/)\*$/.test(relative) ? "" : "(?:/.*)?");
}

function segmentsSource(glob: string): string {
  const segments = glob.split("/");
  return segments
    .map((segment, index) => {
      const last = index === segments.length - 1;
      if (segment === "**") return last ? ".*" : "(?:.*/)?";
      return tokensOf(segment).map(tokenSource).join("") + (last ? "" : "/");
    })
    .join("");
}

function tokenSource(token: string): string {
  if (token.startsWith("*")) return "[^/]*";
  if (token === "?") return "[^/]";
  const [, negated, members] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? [];
  if (members === undefined) return RE2JS.quote(token.replace(/^\\(?=.)/s, ""));
  const escaped = members.replace(/(.)-(.)|./gsu, (one, low?: string, high?: string) =>
    low && high ? `${codeOf(low)}-${codeOf(high)}` : codeOf(one),
  );
  return negated ? `[^/${escaped}]` : `[${escaped}]`;
}

function codeOf(character: string): string {
  return `\\x{${character.codePointAt(0)?.toString(16)}}`;
}

/** `nginx`, `library/nginx` and `docker.io/library/nginx` are one image. */
function imageSpellings(image: string): string[] {
  const path = image.replace(/^(index\.|registry-1\.)?docker\.io\//, "");
  if (path === "" || /^([^/]*[.:][^/]*|localhost)\//.test(path)) return [image];
  const short = path.replace(/^library\//, "");
  const paths = short.includes("/") ? [short] : [short, `library/${short}`];
  return [image, ...paths, ...paths.map((each) => `docker.io/${each}`)];
}
