import { printable } from "../../core/format/text.ts";

export const LISTED = 8;
const LONGEST_COMMENT = 300;

/**
 * Formats YAML comments. Names from the repository must go through here, so that a line break cannot end the comment.
 */
export function comment(...lines: string[]): string[] {
  return lines.map(printable).map((line) => {
    const characters = [...line];
    return `# ${characters.slice(0, LONGEST_COMMENT).join("")}${characters.length > LONGEST_COMMENT ? "..." : ""}`;
  });
}

export function listed<T>(items: T[], describe: (item: T) => string[], limit = LISTED): string[] {
  const more = items.length > limit ? [`and ${(items.length - limit).toLocaleString("en")} more`] : [];
  return [...items.slice(0, limit).flatMap(describe), ...more].map((line) => `  ${line}`);
}
