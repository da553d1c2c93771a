const ONE_WORD = /revert(?:s|ed|ing)?|reversions?|down-?grad(?:e[sd]?|ing)|roll(?:s|ed|ing)?[-_]?back(?:s|ed|ing)?/;
/** "Roll web back", but not "roll out the new back end". */
const ROLL = /(?!rolling (?:update|upgrade|restart)s?\b)roll(?:s|ed|ing)?(?! (?:out|forward|over|up)\b)/;
const BACK = /back(?![- ](?:ends?|office|off|ups?|ports?)\b)/;
const WORDS = `(?:${ONE_WORD.source}|${ROLL.source}(?: +\\S+){0,8}? +${BACK.source})`;
const ANYWHERE = new RegExp(`(?<!\\p{L})${WORDS}(?!\\p{L})`, "iu");
/** A name such as `rollback-api` or `revert_tool` does not start with the word. */
const AT_START = new RegExp(`^${WORDS}(?![\\p{L}\\p{N}]|[-_/.][\\p{L}\\p{N}])`, "iu");
const PREFIX = /^(?:[\w-]+(?:\([^()]*\))?!?:|\[[^\]]*\]:?)\s*/;

const MERGE_OF_BRANCH = /^Merge (?:branch(?:es)?|remote-tracking branch(?:es)?|pull request) ['#]|^Merged in \S+ \(/;
const ANY_MERGE = /^(?:merged?|pull request|auto(?:matic)?[ -]?merge)\b/i;

/** Whether a subject has the word revert, rollback, roll back or downgrade, in any form. */
export function mentionsRollback(subject: string): boolean {
  return ANYWHERE.test(subject);
}

/** Whether it starts with such a word, before or after any `type(scope):` or `[scope]`. */
export function startsWithRollback(subject: string): boolean {
  if (AT_START.test(subject)) return true;
  const prefix = PREFIX.exec(subject)?.[0];
  return prefix !== undefined && startsWithRollback(subject.slice(prefix.length));
}

/** Git and the hosts put a branch's name or a pull request's title there, which says nothing of what lands. */
export function isGeneratedByMerge(subject: string, isMerge: boolean): boolean {
  return (isMerge ? ANY_MERGE : MERGE_OF_BRANCH).test(subject);
}
