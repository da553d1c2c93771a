import { tagText } from "../parts/text.ts";

/** How much of what long tags share stays in front of where they differ. */
const CONTEXT = 4;

function shortened(text: string, length: number): string {
  const head = Math.ceil((length - 1) / 2);
  return text.length <= length ? text : `${text.slice(0, head)}…${text.slice(head + 1 - length)}`;
}

function sharedStart([first = "", ...others]: string[]): number {
  let length = 0;
  while (length < first.length && others.every((it) => it[length] === first[length])) length++;
  return others.length > 0 ? length : 0;
}

/** Each tag's label, of at most `length` characters. A longer tag first loses the start that it shares with the rest. */
export function tagLabels(tags: string[], length: number): Map<string, string> {
  const shared = sharedStart(tags.filter((tag) => tag.length > length)) - CONTEXT;
  return new Map(
    tags.map((tag) => {
      const cut = Math.min(shared, tag.length + 1 - length);
      return [tag, shortened(tag.length > length && cut > 1 ? `…${tag.slice(cut)}` : tagText(tag), length)];
    }),
  );
}
