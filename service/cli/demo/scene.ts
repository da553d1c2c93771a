import { UserError } from "../../core/errors.ts";
import { type Fleet, type PushResult, release } from "./fleet.ts";
import type { Narrator } from "./narrator.ts";

export interface Change {
  /** As in "flux-eu pushes ...". */
  label: string;
  files: Record<string, string>;
  message: string;
}

export function setTag(tag: string): Change {
  return { label: tag, files: release(tag), message: `Set web to ${tag}` };
}

/** Shows what happens in one repository, and ends the demo if that is not what the story tells. */
export class Scene {
  constructor(
    private readonly fleet: Fleet,
    readonly narrator: Narrator,
  ) {}

  async accepts(writer: string, change: Change): Promise<void> {
    const { isAccepted, output } = await this.push(writer, change);
    if (!isAccepted) throw surprise(`${writer}'s push of ${change.label} should have been accepted`, output);
  }

  async refuses(rule: string, writer: string, change: Change): Promise<void> {
    const { isAccepted, output } = await this.push(writer, change);
    if (isAccepted || !output.includes(`[${rule}]`)) {
      throw surprise(`${writer}'s push of ${change.label} should have been refused by [${rule}]`, output);
    }
  }

  async showHistory(...expected: string[]): Promise<void> {
    const tags = await this.fleet.history();
    await this.narrator.history(tags);
    if (tags.join() !== expected.join()) throw surprise(`main should have held ${expected.join(", ")}`);
  }

  private async push(writer: string, { label, files, message }: Change): Promise<PushResult> {
    const result = await this.fleet.write(writer, files, message);
    const lines = result.output.split("\n").map((line) => line.trimEnd());
    const fromHook = lines.filter((line) => line.startsWith("remote:"));
    await this.narrator.push(`${writer} pushes ${label}`, result.isAccepted, fromHook);
    return result;
  }
}

function surprise(expectation: string, output = ""): UserError {
  const said = output.replace(/\s+/g, " ").trim();
  return new UserError(`The demo failed: ${expectation}.${said && ` Git said: ${said}`}`);
}
