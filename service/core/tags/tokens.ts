/** `digits` is seven or more digits, which may be a number or a hash that happens to have no letter. */
type TokenKind = "date" | "epoch" | "hash" | "dotted" | "digits" | "number" | "word";

export interface TagToken {
  kind: TokenKind;
  text: string;
  /** The text between this token and the previous one. Empty if the two are joined, as in `rc1`. */
  separator: string;
  /** Written with a leading `v`, which is not part of `text`. */
  hasVPrefix: boolean;
}

const END = "(?![a-z0-9])";
const MONTH = "(?:0[1-9]|1[0-2])";
const DAY = "(?:0[1-9]|[12]\\d|3[01])";
const HOUR = "(?:[01]\\d|2[0-3])";
const TIME = `[-_.t]${HOUR}(?:[-_.][0-5]\\d[-_.][0-5]\\d|[-_.]?[0-5]\\d|[0-5]\\d[0-5]\\d)z?`;
const COMPACT_DATE = `20\\d\\d${MONTH}${DAY}`;
const DATE = `${COMPACT_DATE}(?:${TIME}|(?:\\d\\d){1,3}z?|\\d{9})?|20\\d\\d[-_]${MONTH}[-_]${DAY}(?:${TIME})?`;
const LONG_HASH = `(?=\\d*[a-f])[0-9a-f]{7,}${END}`;
const SHORT_HASH = `(?=\\d*[a-f])(?=[a-f]*\\d)(?!b\\d{5})[0-9a-f]{6}${END}`;

/** Tried in this order. No pattern looks ahead past the next run of letters and digits. */
const TOKEN_PATTERNS: [TokenKind, RegExp][] = [
  ["date", sticky(`(?:${DATE})${END}`)],
  ["epoch", sticky(`1\\d{9}(?:\\d{3}){0,3}${END}`)],
  ["hash", sticky(`${LONG_HASH}|${SHORT_HASH}|(?:git|sha|g|h)[0-9a-f]{7,}${END}`)],
  // In `b16.20220627` the number belongs to the word, and the date is no minor version.
  ["number", sticky(`(?<=[a-uw-z])\\d+(?=\\.${COMPACT_DATE})`)],
  ["dotted", sticky(`(?!\\d{7,8}\\.)\\d+(?:\\.(?!${LONG_HASH})\\d+)+`)],
  ["digits", sticky(`\\d{7,}${END}`)],
  ["number", sticky(`\\d+(?:${END}|(?=(?:u|rc|alpha|beta)\\d))`)],
  ["word", sticky(`(?:k3s|rke2r|[a-z]+)(?=\\d+${END})|[a-z0-9]+`)],
];
const SEPARATOR = sticky("[-_.+]*");
const V_PREFIX = sticky("v\\.?(?=\\d)");
const HASH_LABEL = /^(?:sha|git|commit|hash)$/i;
/** In chartpress's `git.2816.h5db2f98` the number after `git` counts commits, and the hash comes next. */
const COMMIT_COUNT = sticky(`\\d+\\.h[0-9a-f]{7,}${END}`);
const DATE_ONLY_DIGITS = new RegExp(`^${COMPACT_DATE}(?:\\d\\d){0,3}$`);

function sticky(source: string): RegExp {
  return new RegExp(source, "iy");
}

function textAt(pattern: RegExp, tag: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.test(tag) ? tag.slice(at, pattern.lastIndex) : "";
}

function tokenAt(tag: string, at: number): Pick<TagToken, "kind" | "text"> | undefined {
  for (const [kind, pattern] of TOKEN_PATTERNS) {
    const text = textAt(pattern, tag, at);
    if (text) return { kind, text };
  }
  return undefined;
}

/** Undefined when the text has a character that no tag has, as a version range does. */
export function tokenize(tag: string): TagToken[] | undefined {
  const tokens: TagToken[] = [];
  for (let at = 0; at < tag.length; ) {
    const separator = textAt(SEPARATOR, tag, at);
    const prefix = textAt(V_PREFIX, tag, at + separator.length);
    at += separator.length + prefix.length;
    const found = tokenAt(tag, at);
    if (!found) return undefined;
    const labelled = found.kind !== "word" && found.kind !== "dotted" && HASH_LABEL.test(tokens.at(-1)?.text ?? "");
    const kind = labelled && found.kind !== "date" && !textAt(COMMIT_COUNT, tag, at) ? "hash" : found.kind;
    tokens.push({ kind, text: found.text, separator: tokens.length ? separator : "-", hasVPrefix: prefix !== "" });
    at += found.text.length;
  }
  return tokens;
}

export function isTimestamp(token: TagToken): boolean {
  return token.kind === "date" || token.kind === "epoch";
}

export function mayBeHash(token: TagToken | undefined): boolean {
  return token?.kind === "hash" || token?.kind === "digits";
}

export function isChartpressHash(token: TagToken | undefined): boolean {
  return token?.kind === "hash" && /^h/i.test(token.text);
}

export function isDateShaped(digits: string): boolean {
  return DATE_ONLY_DIGITS.test(digits);
}

/** A timestamp's digits, most significant first, so that timestamps of different precision compare as text. */
export function timestampDigits(token: TagToken): string {
  return token.text.replace(/\D/g, "");
}
