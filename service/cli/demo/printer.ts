import { setTimeout as sleep } from "node:timers/promises";
import { styleText } from "node:util";
import { printable } from "../../core/format/text.ts";

type Style = Parameters<typeof styleText>[0];

const PAUSE_MS = 400;

/** Prints the demo's output. A terminal gets colour and pauses for reading; a pipe gets neither. */
export class DemoPrinter {
  constructor(
    private readonly output: NodeJS.WriteStream,
    private readonly signal: AbortSignal,
  ) {}

  heading(text: string): void {
    this.print(["", text], "bold");
  }

  async paragraph(...lines: string[]): Promise<void> {
    this.print(["", ...lines]);
    await this.pause();
  }

  /** Prints a push's result, then what Highwater told the pusher. */
  async push(summary: string, isAccepted: boolean, messages: string[]): Promise<void> {
    this.print([`  ${summary}: ${isAccepted ? "accepted" : "refused"}`], isAccepted ? "green" : "red");
    this.print(messages.map((line) => `    ${line}`));
    await this.pause();
  }

  async history(tags: string[]): Promise<void> {
    this.print(["", `  History of main: ${tags.join(" -> ")}`], "cyan");
    await this.pause();
  }

  wait(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.signal });
  }

  private async pause(): Promise<void> {
    if (this.output.isTTY) await this.wait(PAUSE_MS);
  }

  private print(lines: string[], style?: Style): void {
    this.signal.throwIfAborted();
    const styled = (line: string): string =>
      style && this.output.isTTY && this.output.hasColors() ? styleText(style, line) : line;
    for (const line of lines) this.output.write(`${styled(printable(line))}\n`);
  }
}
