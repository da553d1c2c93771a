import { type Fleet, release } from "./fleet.ts";
import type { Narrator } from "./narrator.ts";
import { type Change, Scene } from "./scene.ts";
import { STUCK_AFTER_MS, type Stage } from "./stage.ts";
import { EU, OPERATOR, SHORT_WINDOW_SECONDS } from "./story.ts";

const LONGEST_PAUSE_MS = 30_000;

/** Leaves a writer stuck, so that the page has something to show, and serves until the narrator is interrupted. */
export async function openHouse(stage: Stage, fleet: Fleet, narrator: Narrator): Promise<never> {
  const scene = new Scene(fleet, narrator);
  const batch: Change = {
    label: "web 1.4.0 and api 2.1.0",
    files: { ...release("1.4.0"), ...release("2.1.0", "api") },
    message: "Update images",
  };
  narrator.heading("5. A stuck writer");
  await narrator.say(`${EU} still wants the broken 1.4.0, and puts a good upgrade into the same commit.`);
  await scene.accepts(OPERATOR, { label: "api 2.0.0", files: release("2.0.0", "api"), message: "Add api" });
  await narrator.wait(SHORT_WINDOW_SECONDS * 1000);
  await scene.refuses("hold", EU, batch);
  const since = Date.now();
  await narrator.say("Flux never shows that message, and keeps retrying. The page says who is stuck, and why.");

  const retryAfter = async (pause: number): Promise<void> => {
    await narrator.wait(pause);
    // Once the hold has ended and the batch has landed, there is nothing left to push.
    if ((await fleet.history()).at(-1) !== "1.4.0") await fleet.write(EU, batch.files, batch.message);
  };
  await retryAfter(STUCK_AFTER_MS);
  await narrator.say("Open this link to look around. It signs you in:", "", `  ${stage.signInLink()}`);
  await narrator.say("Press Ctrl-C to stop the service and remove the demo's files.");
  for (;;) await retryAfter(Math.min(LONGEST_PAUSE_MS, (Date.now() - since) / 2));
}
