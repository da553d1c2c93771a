export interface Commit {
  id: string;
  parents: string[];
  author: { name: string; email: string };
  /** The committer date, in milliseconds. */
  time: number;
  message: string;
}

/** Git accepts any number as a date, but `Date` and the database do not, so later dates are capped. */
const LATEST_TIME = Date.UTC(9999, 0);

function parseIdentity(text: string): { name: string; email: string; time: number } {
  const open = text.indexOf("<");
  const close = text.lastIndexOf(">");
  if (open < 0 || close < open) return { name: text.trim(), email: "", time: 0 };
  const seconds = Number.parseInt(text.slice(close + 1), 10);
  return {
    name: text.slice(0, open).trim(),
    email: text.slice(open + 1, close),
    time: seconds > 0 ? Math.min(seconds * 1000, LATEST_TIME) : 0,
  };
}

export function parseCommit(id: string, content: Buffer): Commit {
  const blank = content.indexOf("\n\n");
  const headerEnd = blank < 0 ? content.length : blank;
  const [, ...lines] = content.toString("utf8", 0, headerEnd).split("\n");
  const parents: string[] = [];
  // Git takes parents only from the lines straight after the tree.
  for (const line of lines) {
    if (!/^parent [0-9a-f]{40,64}$/.test(line)) break;
    parents.push(line.slice("parent ".length));
  }
  const header = (key: string): string => lines.find((line) => line.startsWith(key))?.slice(key.length) ?? "";
  const { name, email } = parseIdentity(header("author "));
  const { time } = parseIdentity(header("committer "));
  return { id, parents, author: { name, email }, time, message: content.toString("utf8", headerEnd + 2) };
}
