import { isChartpressHash, type TagToken } from "./tokens.ts";
import { PULL_REQUEST_WORDS, TICKET_WORDS, wordOf } from "./words.ts";

/** Architectures, codecs and GPUs, short hashes after `g` or `h`, and Phabricator's tasks and reviews. */
const NOT_A_COUNTER = /^(?:x86|x64|i[3-6]86|s390|[hx]26[456]|[ah][1-9]00|[gh]\d{6}|[TD]\d+)$/;

/** Whether the token at `index` is a counter that is joined to one letter, as in `c0042`. */
export function isLetterCounter(tokens: TagToken[], index: number, startsTag = false): boolean {
  const letter = tokens[index - 1];
  const number = tokens[index];
  if (!letter || wordOf(letter).length !== 1 || number?.kind !== "number" || number.separator !== "") return false;
  const before = wordOf(tokens[index - 2]);
  if (PULL_REQUEST_WORDS.has(before) || TICKET_WORDS.has(before)) return false;
  if (NOT_A_COUNTER.test(letter.text + number.text)) return false;
  // Later in a tag, a short number more often names a variant, as in `gpu-t4` or `1.0-j17`.
  return startsTag || /^0\d|^\d{3}/.test(number.text) || isChartpressHash(tokens[index + 1]);
}
