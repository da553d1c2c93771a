export interface Declaration {
  reason: string;
  /** The commits that it reverts. It then covers only their pins. Empty when it covers the whole commit. */
  reverts: string[];
}

const ROLLBACK_LINE = /^[ \t]*rollback:[ \t]*(\S.*)$/im;
const REVERTED_COMMIT = /This reverts commit ([0-9a-f]{7,64})\b/g;
const MAX_REASON_LENGTH = 500;

export function tidyReason(reason: string): string {
  return reason.trim().slice(0, MAX_REASON_LENGTH);
}

export function declarationIn(message: string): Declaration | undefined {
  const reason = ROLLBACK_LINE.exec(message)?.[1];
  if (reason) return { reason: tidyReason(reason), reverts: [] };
  const reverts = [...new Set(Array.from(message.matchAll(REVERTED_COMMIT), (match) => match[1] ?? ""))];
  if (reverts.length === 0 && !message.startsWith('Revert "')) return undefined;
  return { reason: tidyReason(message.split("\n", 1)[0] ?? "") || "a revert", reverts };
}

/** The reason in `git push -o rollback=<reason>`. */
export function declarationInOptions(options: string[]): string | undefined {
  return options.map((option) => tidyReason(/^rollback=(.*)$/s.exec(option)?.[1] ?? "")).find(Boolean);
}
