/** A word that may change while its line stays the same line: a version, or some other number. */
export interface LineToken {
  text: string;
  at: number;
  /** False for counts, dates, addresses, checksums and the like. */
  isVersion: boolean;
}

/** Longer lines are minified code or encoded data. */
const LONGEST_LINE = 1000;
const LONGEST_KEY = 80;

/** A digest joins the tag before it, but not a name, which follows a slash. */
const WORD = /sha\d+:[0-9a-f]{32,}|(?<=\/)\w[\w.+-]*|\w[\w.+-]*(?:@sha\d+:[0-9a-f]{32,})?/g;
const COMMENT_LINE = /^\s*(?:#|\/\/|\/\*|\* |<!--|;)/;
const KEY = /([\w./-]+)["']?\s*[:?]?[:=]\s*["']?$/;
const VERSION_KEY = /(?:tag|version|build|release|revision|commit|digest|(?:^|[^a-z])(?:rev|ref|sha))$/i;
const OTHER_KEY =
  /(?:^api|resource|schema|plugin)Version$|^checksum|(?:sum|hash|sha256|sha512|secret|password|token|key|[_-]id|cpu|memory|weight|ratio|rate|threshold|percent(?:age)?)$/i;

const DIGEST = /(?:^|@)sha\d+:/;
const HASH = /(?:^|[-_.+]g?)(?=\d*[a-f])(?:[0-9a-f]{7,12}|[0-9a-f]{40})(?:$|[-_.+])/;
const DOTTED = /\d\.\d/;
const NUMBERED = /^(?:[vr]|(?:build|release|rel|rev|pr|main|master)[-_.]?)\d/i;
const ADDRESS = /^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)$/;
const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/;
const QUANTITY = /^[\d.]+(?:[KMGT]i?B?|m|ms|s|h)$/;
/** The hours or minutes that come before a time's seconds. */
const IN_TIME = /(?:^|[\sT"'])\d\d:(?:\d\d:)?$/;
const API_GROUP = /apiVersion\W+[\w.-]+\/$/;
const AFTER_IMAGE = /[^/]\/[\w.-]+:$/;

export function isVersionKey(key: string): boolean {
  return VERSION_KEY.test(key) && !OTHER_KEY.test(key);
}

/** A commit's id or a digest, which has no order. */
export function isOpaque(word: string): boolean {
  return /^(?:sha\d+:)?[0-9a-f]{7,}$/.test(word);
}

export function versionTokens(line: string): LineToken[] {
  if (line.length > LONGEST_LINE || COMMENT_LINE.test(line) || line.includes("ENC[")) return [];
  const tokens: LineToken[] = [];
  for (const { 0: text, index: at } of line.matchAll(WORD)) {
    if (!/\d/.test(text) && !isOpaque(text)) continue;
    const isVersion = looksLikeVersion(text, line.slice(Math.max(0, at - LONGEST_KEY), at));
    if (isVersion || /^\d/.test(text) || isOpaque(text)) tokens.push({ text, at, isVersion });
  }
  return tokens;
}

function looksLikeVersion(word: string, before: string): boolean {
  if (API_GROUP.test(before)) return false;
  if (AFTER_IMAGE.test(before)) return true;
  const key = KEY.exec(before)?.[1] ?? "";
  if (OTHER_KEY.test(key) || IN_TIME.test(before)) return false;
  if (DIGEST.test(word) || VERSION_KEY.test(key)) return true;
  if (ADDRESS.test(word) || UUID.test(word) || QUANTITY.test(word)) return false;
  return DOTTED.test(word) || NUMBERED.test(word) || HASH.test(word);
}

/** The line with its tokens blanked out. Two lines with the same outline differ only in those. */
export function outlineOf(line: string): string {
  let [outline, from] = ["", 0];
  for (const { text, at } of versionTokens(line)) {
    outline += `${line.slice(from, at)}\0`;
    from = at + text.length;
  }
  return outline + line.slice(from);
}

export function tagAndDigest({ text }: LineToken): { tag: string; digest: string } {
  const [, tag = "", digest = ""] = /^(.*?)(?:@?(sha\d+:.*))?$/.exec(text) ?? [];
  return { tag, digest };
}
