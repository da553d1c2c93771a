// What a commit's message declares.
import { changesBetween } from "./values.mjs";

/** Weakest first. The two subjects cover only a change that goes down or back, which the rules decide. */
export const WAYS = ["automation's subject", "person's subject", "explicit"];

const PLACEHOLDERS = ["n/a", "na", "none", "no", "false", "-", "tbd", "<reason>"];
const WORD = /\b(revert|rollback|downgrad|roll(s|ed|ing)?\b.*\bback\b)/i;
const PREFIX = /^(\w+(\([^)]*\))?:|\[[^\]]*\]) */;

export function hasReason({ message }) {
  const reason = /^rollback: *(\S.*)$/im.exec(message)?.[1];
  return Boolean(reason) && !PLACEHOLDERS.includes(reason.toLowerCase());
}

/** Writers name only commits that are behind their own, or that exist nowhere. */
function revertedBy(commit) {
  const id = (/^revert ([0-9a-f]{7,})$/m.exec(subjectOf(commit)) ??
    /This reverts commit (\w+)/.exec(commit.message))?.[1];
  let named = id && commit.parents[0];
  while (named && !named.id.startsWith(id)) named = named.parents[0];
  return named;
}

const subjectOf = ({ message }) => message.split("\n")[0];

/** The way in which a commit that is no merge declares its change of a pin, if it does. */
export function wayOf(commit, pin, pusher) {
  if (hasReason(commit)) return "explicit";
  const reverted = revertedBy(commit);
  if (reverted) return pin in changesBetween(reverted.parents[0], reverted) ? "explicit" : undefined;
  const subject = subjectOf(commit);
  if (!commit.author.isBot && !pusher.isBot) return WORD.test(subject) ? "person's subject" : undefined;
  const leads = [subject, subject.replace(PREFIX, "")].some((text) => text.search(WORD) === 0);
  return leads ? "automation's subject" : undefined;
}
