import { type DemoEnvironment, STUCK_AFTER_MS } from "./environment.ts";
import { type Fleet, release } from "./fleet.ts";
import type { DemoPrinter } from "./printer.ts";
import { type Change, PushRunner } from "./push-runner.ts";
import { EU, OPERATOR, SHORT_WINDOW_SECONDS } from "./steps.ts";

const LONGEST_PAUSE_MS = 30_000;

/** For `--serve`: gets a writer stuck, so that the web page has something to show, and runs until interrupted. */
export async function serveWithStuckWriter(
  environment: DemoEnvironment,
  fleet: Fleet,
  printer: DemoPrinter,
): Promise<never> {
  const runner = new PushRunner(fleet, printer);
  const batch: Change = {
    label: "web 1.4.0 and api 2.1.0",
    files: { ...release("1.4.0"), ...release("2.1.0", "api") },
    message: "Update images",
  };
  printer.heading("6. A stuck writer");
  await printer.paragraph(`${EU} still wants the broken 1.4.0, and puts a good upgrade into the same commit.`);
  await runner.expectAccepted(OPERATOR, { label: "api 2.0.0", files: release("2.0.0", "api"), message: "Add api" });
  await printer.wait(SHORT_WINDOW_SECONDS * 1000);
  await runner.expectRefused("hold", EU, batch);
  const since = Date.now();
  await printer.paragraph("Flux never shows that message, and keeps retrying. The page says who is stuck, and why.");

  const retryAfter = async (pause: number): Promise<void> => {
    await printer.wait(pause);
    // Once the hold has ended and the batch has landed, there is nothing left to push.
    if ((await fleet.history()).at(-1) !== "1.4.0") await fleet.write(EU, batch.files, batch.message);
  };
  await retryAfter(STUCK_AFTER_MS);
  await printer.paragraph("Open this link to look around. It signs you in:", "", `  ${environment.signInLink()}`);
  await printer.paragraph("Press Ctrl-C to stop the service and remove the demo's files.");
  for (;;) await retryAfter(Math.min(LONGEST_PAUSE_MS, (Date.now() - since) / 2));
}
