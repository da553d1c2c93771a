import { UserError } from "../../core/errors.ts";
import { type Fleet, type PushResult, release } from "./fleet.ts";
import type { DemoPrinter } from "./printer.ts";

export interface Change {
  /** As in "flux-eu pushes ...". */
  label: string;
  files: Record<string, string>;
  message: string;
}

export function setTag(tag: string): Change {
  return { label: tag, files: release(tag), message: `Set web to ${tag}` };
}

/** Pushes to one repository and prints each result. Fails the demo if a result is not the expected one. */
export class PushRunner {
  constructor(
    private readonly fleet: Fleet,
    readonly printer: DemoPrinter,
  ) {}

  async expectAccepted(writer: string, change: Change): Promise<void> {
    const { isAccepted, output } = await this.push(writer, change);
    if (!isAccepted) throw unexpectedResult(`${writer}'s push of ${change.label} should have been accepted`, output);
  }

  async expectRefused(rule: string, writer: string, change: Change): Promise<void> {
    const { isAccepted, output } = await this.push(writer, change);
    if (isAccepted || !output.includes(`[${rule}]`)) {
      throw unexpectedResult(`${writer}'s push of ${change.label} should have been refused by [${rule}]`, output);
    }
  }

  async showHistory(...expected: string[]): Promise<void> {
    const tags = await this.fleet.history();
    await this.printer.history(tags);
    if (tags.join() !== expected.join()) throw unexpectedResult(`main should have held ${expected.join(", ")}`);
  }

  private async push(writer: string, { label, files, message }: Change): Promise<PushResult> {
    const result = await this.fleet.write(writer, files, message);
    const lines = result.output.split("\n").map((line) => line.trimEnd());
    const fromHook = lines.filter((line) => line.startsWith("remote:"));
    await this.printer.push(`${writer} pushes ${label}`, result.isAccepted, fromHook);
    return result;
  }
}

function unexpectedResult(expectation: string, output = ""): UserError {
  const said = output.replace(/\s+/g, " ").trim();
  return new UserError(`The demo failed: ${expectation}.${said && ` Git said: ${said}`}`);
}
