import { printable } from "../report/printable.ts";

export function printLines(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.map(printable).join("\n")}\n`);
}

/** JSON leaves some control characters as they are, and a terminal would act on them. */
export function jsonText(value: unknown, indent?: number): string {
  return JSON.stringify(value, undefined, indent).replace(
    /[\u007f-\u009f\u200b-\u200f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function printJson(value: unknown): void {
  process.stdout.write(`${jsonText(value, 2)}\n`);
}

/** One line on a terminal that is redrawn, then wiped. Pipes and logs get nothing. */
export function showProgress(done: number, total: number): void {
  if (!process.stderr.isTTY) return;
  const line = `Reading history: ${done.toLocaleString("en")} of ${total.toLocaleString("en")} commits`;
  process.stderr.write(`\r\x1b[K${done < total ? line : ""}`);
}

export function warn(text: string): void {
  process.stderr.write(`highwater: warning: ${printable(text)}\n`);
}
