import { once } from "node:events";
import { printable, printableJson } from "../core/format/text.ts";

export function printLines(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.map(printable).join("\n")}\n`);
}

export function jsonText(value: unknown, indent?: number): string {
  return printableJson(JSON.stringify(value, undefined, indent));
}

export function printJson(value: unknown): void {
  process.stdout.write(`${jsonText(value, 2)}\n`);
}

/** Waits for a slow reader, so that long output does not pile up in memory. */
export async function printJsonLines(values: unknown[]): Promise<void> {
  if (values.length === 0) return;
  if (!process.stdout.write(values.map((value) => `${jsonText(value)}\n`).join("")))
    await once(process.stdout, "drain");
}

/** One line on a terminal that is redrawn, then wiped. Pipes and logs get nothing. */
export function showStatus(line: string): void {
  const { isTTY, columns } = process.stderr;
  // A line that wraps cannot be redrawn.
  if (isTTY) process.stderr.write(`\r\x1b[K${printable(line).slice(0, (columns || 80) - 1)}`);
}

export function showProgress(done: number, total: number): void {
  const line = `Reading history: ${done.toLocaleString("en")} of ${total.toLocaleString("en")} commits`;
  showStatus(done < total ? line : "");
}

export function printWarning(text: string): void {
  process.stderr.write(`highwater: warning: ${printable(text)}\n`);
}
