import { isGeneratedByMerge, mentionsRollback, startsWithRollback } from "./subject.ts";

/** A subject that speaks of a rollback. Whether it declares one depends on its author, and so on the policy. */
export interface RollbackSubject {
  text: string;
  author: { name: string; email: string };
  /** It starts with the word, as automation's must. */
  leads: boolean;
  /** It is a merge's own, so it does not need the subjects of the commits that the merge brings. */
  standsAlone?: true;
}

/** What a commit's message says of a rollback. The first of the three that applies decides. */
export interface RollbackMessage {
  /** The reason on a `Rollback:` line. */
  reason?: string;
  /** The ids that it says it reverts. They count only if the repository has them. */
  reverts: string[];
  subject?: RollbackSubject;
}

const ROLLBACK_LINE = /^[ \t]*rollback:(.*)$/gim;
const REVERTED_COMMIT = /This reverts commit ([0-9a-f]{7,64})\b/g;
/** As Gitea's button writes it. A squash adds the pull request's number. */
const REVERT_SUBJECT = /^revert ([0-9a-f]{7,64})(?: \([#!]\d+\))?$/i;
/** Whole clauses only, since "no metrics" and "none of the pods start" are real reasons. */
const NOT_A_REASON =
  /^(?:|na|none|no|false|null|tbd|todo|reason|n a(?: .*)?|(?:none|not|no rollback) (?:needed|required|applicable))$/;
const UNFILLED = /^[`*_]*(?:<[^<>]*>[`*_.]*|<!--.*)$/;
const END_OF_CLAUSE = /(?<=\p{L})(?:[,;]|\. | +[-–—(])/u;
const MAX_REASON_LENGTH = 500;

function tidy(text: string): string {
  return text.trim().slice(0, MAX_REASON_LENGTH);
}

/** The reason that a text gives. Undefined if it is empty, or only a template's placeholder. */
export function reasonIn(text: string): string | undefined {
  const reason = tidy(text);
  const [clause = ""] = reason.toLowerCase().split(END_OF_CLAUSE, 1);
  const words = clause.match(/[\p{L}\p{N}\p{Extended_Pictographic}]+/gu) ?? [];
  return NOT_A_REASON.test(words.join(" ")) || UNFILLED.test(reason) ? undefined : reason;
}

export function subjectOf(message: string): string {
  return tidy(message.trimStart().split("\n", 1)[0] ?? "");
}

/** Undefined if the message says nothing of a rollback. */
export function rollbackMessageOf(commit: {
  message: string;
  author: RollbackSubject["author"];
  parents: string[];
}): RollbackMessage | undefined {
  const { message, author, parents } = commit;
  if (!/roll|revert|grad/i.test(message)) return undefined;
  const reason = Array.from(message.matchAll(ROLLBACK_LINE), ([, text = ""]) => reasonIn(text)).find(Boolean);
  if (reason) return { reason, reverts: [] };
  const text = subjectOf(message);
  const named = [REVERT_SUBJECT.exec(text), ...message.matchAll(REVERTED_COMMIT)];
  const reverts = [...new Set(named.flatMap((match) => match?.[1]?.toLowerCase() ?? []))];
  // A subject that is a `Rollback:` line has only a placeholder, or it would have given the reason.
  if (mentionsRollback(text) && !/^rollback:/i.test(text) && !isGeneratedByMerge(text, parents.length > 1)) {
    return { reverts, subject: { text, author, leads: startsWithRollback(text) } };
  }
  return reverts.length > 0 ? { reverts } : undefined;
}

/** The reason in `git push -o rollback=<reason>`. */
export function declarationInOptions(options: string[]): string | undefined {
  return options.map((option) => reasonIn(/^rollback=(.*)$/s.exec(option)?.[1] ?? "")).find(Boolean);
}
