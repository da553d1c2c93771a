import { constants } from "node:os";
import { codeOf } from "../../core/errors.ts";
import { Narrator } from "./narrator.ts";
import { openHouse } from "./open-house.ts";
import { withStage } from "./stage.ts";
import { tellStory } from "./story.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Aborts, with the exit status as its reason, when the user or the reader of the output has had enough. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  // Not `once`: under npm, one Ctrl-C arrives twice.
  for (const name of STOP_SIGNALS) process.on(name, () => controller.abort(128 + constants.signals[name]));
  // Other commands exit at once on a closed pipe. This one has a service to stop first.
  process.stdout.removeAllListeners("error");
  process.stdout.on("error", (error) => controller.abort(codeOf(error) === "EPIPE" ? 0 : 2));
  return controller.signal;
}

export async function demo({ serve }: { serve?: boolean }): Promise<number> {
  const signal = interruption();
  const narrator = new Narrator(process.stdout, signal);
  try {
    await withStage(async (stage) => {
      const fleet = await tellStory(stage, narrator);
      if (serve) await openHouse(stage, fleet, narrator);
    });
    await narrator.say('To see what it would have caught in your own history: "highwater replay -C REPOSITORY".');
    return 0;
  } catch (error) {
    // Ctrl-C also ends the git that was running, which is no failure of the story.
    if (signal.aborted) return signal.reason as number;
    throw error;
  }
}
