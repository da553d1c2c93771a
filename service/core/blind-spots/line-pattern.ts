import { tagAndDigest, versionTokens } from "./tokens.ts";
import { nameBefore, type UnseenChange } from "./unseen.ts";

const WORD = String.raw`[\w.+-]+`;
const WORD_WITH_DIGIT = String.raw`[\w.+-]*\d[\w.+-]*`;
const DIGEST = String.raw`(?P<digest>\w+:[0-9a-f]+)`;
const PATH_NAME = String.raw`(?P<image>[\w.:-]+/[\w./-]+)`;
const PLAIN_NAME = String.raw`(?P<image>[\w.-]+)`;

/** The `pattern` of a `pins` entry for this line, and for those like it with another name or version. */
export function linePattern(change: UnseenChange): string {
  const { text, to } = change;
  const indent = /^[\s-]*/.exec(text)?.[0].length ?? 0;
  const name = nameBefore(change);
  const part = (start: number, end: number): string => withAnyVersions(text, start, end);
  const lead = name
    ? part(indent, name.at) +
      (name.text.includes("/") ? PATH_NAME : PLAIN_NAME) +
      part(name.at + name.text.length, to.at)
    : part(indent, to.at);
  const { tag, digest } = tagAndDigest(to);
  const version = `(?P<tag>${/\d/.test(tag) ? WORD_WITH_DIGIT : WORD})${digest ? `(?:@${DIGEST})?` : ""}`;
  // With no words to go by, the pattern needs the rest of the line to tell it from others.
  const hasWords = /\p{L}/u.test(text.slice(indent, name?.at ?? to.at)) || text.endsWith("==", to.at);
  const rest = hasWords ? "" : String.raw`${part(to.at + to.text.length, text.trimEnd().length)}\s*$`;
  return `^${indent > 0 ? String.raw`[\s-]*` : ""}${lead}${tag ? version : DIGEST}${rest}`;
}

function withAnyVersions(line: string, start: number, end: number): string {
  let [pattern, from] = ["", start];
  for (const { text, at } of versionTokens(line)) {
    if (at < start || at + text.length > end) continue;
    pattern += literal(line.slice(from, at)) + (text.includes(":") ? String.raw`\S+` : WORD);
    from = at + text.length;
  }
  return pattern + literal(line.slice(from, end));
}

/** The result is printable ASCII, so that it is the same on any terminal and in any YAML comment. */
function literal(text: string): string {
  return text.replace(/([ \t]+)|([\\^$.|?*+()[\]{}])|[^ -~]/gu, (character, space?: string, special?: string) => {
    if (space) return String.raw`\s+`;
    return special ? `\\${special}` : `\\x{${character.codePointAt(0)?.toString(16)}}`;
  });
}
