/**
 * What a glob is matched against. Only authors and images ignore case. A pusher's name grants rights, so it must not.
 */
export type GlobKind = "path" | "branch" | "image" | "author" | "pusher";

const MAX_GLOB_LENGTH = 512;
const MAX_GLOB_ALTERNATIVES = 64;

/** An innermost pair of braces. Without a comma they are plain text, as in a `{{template}}` folder. */
const ALTERNATIVES = /\{([^{},]*,[^{}]*)\}/;
const PATH_TOKEN = /\\.|\[[!^]?[^\]/]+\]|\*+|./gsu;

export function isExclusion(glob: string): boolean {
  return glob.startsWith("!");
}

/** Drops the leading `!` and expands the braces. Returns undefined if that gives too many alternatives. */
export function alternativesOf(glob: string): string[] | undefined {
  const globs = new Set([isExclusion(glob) ? glob.slice(1) : glob]);
  let expansions = 0;
  for (const current of globs) {
    const braces = ALTERNATIVES.exec(current);
    if (!braces) continue;
    globs.delete(current);
    const before = current.slice(0, braces.index);
    const after = current.slice(braces.index + braces[0].length);
    for (const choice of (braces[1] ?? "").split(",")) globs.add(before + choice + after);
    expansions += 1;
    if (Math.max(globs.size, expansions) > MAX_GLOB_ALTERNATIVES) return undefined;
  }
  return [...globs];
}

/** Returns why a glob is invalid, or would not match what was probably meant. */
export function globProblem(glob: string, kind: GlobKind): string | undefined {
  if (glob.length > MAX_GLOB_LENGTH) return `is longer than the limit of ${MAX_GLOB_LENGTH} characters`;
  if (/^!?\s*$/.test(glob)) return "is empty";
  if (/\{\w+\.\.\w+\}/.test(glob)) return "has a range in braces; list the choices, as in {1,2,3}";
  const alternatives = alternativesOf(glob);
  if (!alternatives) return `has braces that give more than the limit of ${MAX_GLOB_ALTERNATIVES} alternatives`;
  if (kind === "author" || kind === "pusher") return undefined;
  if (/[!?*+@]\(/.test(glob)) return "is an extended glob; write {a,b} for a choice, and a later !entry to exclude";
  if (kind !== "path" && /\s/.test(glob)) return "has a space; write several names as a list, [a, b]";
  if (kind === "image") {
    const tagged = alternatives.some((image) => /:(?!\d+\*+$)[^/:]*$/.test(image));
    return tagged ? "has a tag or digest; give the image's name alone" : undefined;
  }
  if (glob.includes("[:")) return "has a named character class; write a range, as in [0-9]";
  const tokens = alternatives.flatMap(tokensOf);
  if (tokens.some(hasBackwardRange)) return "has a character range that runs backwards";
  if (tokens.some((token) => /^\\[\w*.]/.test(token))) return "has a backslash; separate folders with /";
  return undefined;
}

/** Splits a path or branch glob into escapes, character classes, runs of stars and single characters. */
export function tokensOf(glob: string): string[] {
  return glob.match(PATH_TOKEN) ?? [];
}

export function withoutRefPrefix(branch: string): string {
  return branch.replace(/^refs\/heads\//, "");
}

function hasBackwardRange(token: string): boolean {
  const ranges = [...token.replace(/^\[[!^]?|\]$/g, "").matchAll(/(.)-(.)/gsu)];
  return ranges.some(([, low = "", high = ""]) => (low.codePointAt(0) ?? 0) > (high.codePointAt(0) ?? 0));
}
