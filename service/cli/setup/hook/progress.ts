import { formatDuration } from "../../../core/policy/duration.ts";
import { defaultRevision } from "../../../infra/git/revisions.ts";
import { git } from "../../../infra/git/run.ts";
import { showStatus } from "../../../infra/terminal.ts";
import type { HostedRepository } from "./layout.ts";

/** Also the wait before the first line, so a short history shows none. */
const REDRAW_MS = 250;

/** The stage that a line of the hook's progress shows: git's own while it packs, then the service's. */
function stageIn(line: string, total: number | undefined): string | undefined {
  const [, step = "", count] = /^(\w+) objects: +(\d+%?)/.exec(line) ?? [];
  if (count) return step === "Writing" ? `Sending history: ${count}` : `${step} objects: ${count}`;
  const read = Number(/^progress (\d+)$/.exec(line)?.[1]);
  if (Number.isNaN(read)) return undefined;
  // Only the default branch is counted. Past its end, the service is busy with others, or with a reread.
  if (total === undefined || read >= total) return "Reading history";
  return `Reading history: ${read.toLocaleString("en")} of ${total.toLocaleString("en")} commits`;
}

async function countCommits(gitDir: string): Promise<number> {
  return Number(await git(gitDir, ["rev-list", "--count", "--first-parent", await defaultRevision(gitDir), "--"]));
}

/** Keeps one line on the terminal up to date while `work` sends a history. */
export async function showingProgress<T>(
  { gitDir, title }: HostedRepository,
  work: (onProgress: (line: string) => void) => Promise<T>,
): Promise<T> {
  const start = Date.now();
  let stage = "Sending history";
  let total: number | undefined;
  const counting = countCommits(gitDir).then(
    (count) => (total = count),
    () => undefined,
  );
  const draw = (): void => showStatus(`${stage} (${formatDuration(Date.now() - start)})${title ? `  ${title}` : ""}`);
  const timer = setInterval(draw, REDRAW_MS);
  try {
    return await work((line) => {
      stage = stageIn(line, total) ?? stage;
    });
  } finally {
    clearInterval(timer);
    showStatus("");
    await counting;
  }
}
