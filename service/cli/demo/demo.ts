import { constants } from "node:os";
import { codeOf } from "../../core/errors.ts";
import { withDemoEnvironment } from "./environment.ts";
import { DemoPrinter } from "./printer.ts";
import { serveWithStuckWriter } from "./serve.ts";
import { runDemoSteps } from "./steps.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Returns a signal that aborts on a stop signal or a failed write to stdout. Its reason is the exit status. */
function stopSignal(): AbortSignal {
  const controller = new AbortController();
  // Not `once`: under npm, one Ctrl-C arrives twice.
  for (const name of STOP_SIGNALS) process.on(name, () => controller.abort(128 + constants.signals[name]));
  // Other commands exit at once on a closed pipe. This one has a service to stop first.
  process.stdout.removeAllListeners("error");
  process.stdout.on("error", (error) => controller.abort(codeOf(error) === "EPIPE" ? 0 : 2));
  return controller.signal;
}

export async function demo({ serve }: { serve?: boolean }): Promise<number> {
  const signal = stopSignal();
  const printer = new DemoPrinter(process.stdout, signal);
  try {
    await withDemoEnvironment(async (environment) => {
      const fleet = await runDemoSteps(environment, printer);
      if (serve) await serveWithStuckWriter(environment, fleet, printer);
    });
    await printer.paragraph('To see what it would have caught in your own history: "highwater replay -C REPOSITORY".');
    return 0;
  } catch (error) {
    // Ctrl-C also kills the running git command. That error is not a failure of the demo.
    if (signal.aborted) return signal.reason as number;
    throw error;
  }
}
