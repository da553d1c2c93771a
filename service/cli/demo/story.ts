import { join } from "node:path";
import { POLICY_FILE } from "../../core/policy/types.ts";
import { Fleet, IMAGE } from "./fleet.ts";
import type { Narrator } from "./narrator.ts";
import { Scene, setTag } from "./scene.ts";
import type { Stage } from "./stage.ts";

export const EU = "flux-eu";
const US = "flux-us";
export const OPERATOR = "operator";
export const SHORT_WINDOW_SECONDS = 3;

/** Gives the guarded repository, as the story leaves it. */
export async function tellStory(stage: Stage, narrator: Narrator): Promise<Fleet> {
  await narrator.say(
    `Two clusters, ${EU} and ${US}, each write the newest ${IMAGE} tag that`,
    "they know of into one git repository. Neither looks at the tag that it overwrites.",
    "Every push below is a real git push, in a temporary folder.",
  );
  const open = await newFleet(join(stage.folder, "open"));
  await withoutTheGate(new Scene(open, narrator));

  const guarded = await newFleet(join(stage.folder, "guarded"));
  await stage.guard(guarded.gitDir, "demo/fleet");
  const scene = new Scene(guarded, narrator);
  await withTheGate(scene, stage.url);
  await takingTurns(scene);
  await rollingBack(scene);
  await narrator.say("With Highwater, main went back only once: when someone said why.");
  return guarded;
}

async function newFleet(folder: string): Promise<Fleet> {
  const fleet = await Fleet.create(folder);
  const { files, message } = setTag("1.0.0");
  const { isAccepted, output } = await fleet.write(OPERATOR, files, message);
  if (!isAccepted) throw new Error(`Cannot push to ${fleet.gitDir}: ${output}`);
  return fleet;
}

async function withoutTheGate(scene: Scene): Promise<void> {
  scene.narrator.heading("1. Without Highwater");
  await scene.narrator.say(`1.2.0 is out. ${US} scanned the registry too early, and knows only 1.1.0.`);
  await scene.accepts(EU, setTag("1.2.0"));
  await scene.accepts(US, setTag("1.1.0"));
  await scene.accepts(EU, setTag("1.2.0"));
  await scene.showHistory("1.0.0", "1.2.0", "1.1.0", "1.2.0");
  await scene.narrator.say("Git saw no conflict, so every cluster was told to downgrade, then to upgrade again.");
}

async function withTheGate(scene: Scene, url: string): Promise<void> {
  scene.narrator.heading("2. The same race, with Highwater");
  await scene.narrator.say(`A new repository, whose hook asks the service at ${url} about each push.`);
  await scene.accepts(EU, setTag("1.2.0"));
  await scene.refuses("downgrade", US, setTag("1.1.0"));
  await scene.showHistory("1.0.0", "1.2.0");
}

/** The refusal falls in the default window and the retry after the short one, so neither needs a quick machine. */
async function takingTurns(scene: Scene): Promise<void> {
  const { narrator } = scene;
  const policy = `window: ${SHORT_WINDOW_SECONDS}s`;
  narrator.heading("3. Competing bots take turns");
  await narrator.say("After one bot changes a tag, the others wait out a window, even to upgrade it.");
  await scene.accepts(EU, setTag("1.3.0"));
  await scene.refuses("window", US, setTag("1.4.0"));
  await narrator.say("A minute is long for a demo. The rules are set by a file in the repository.");
  await scene.accepts(OPERATOR, {
    label: `${POLICY_FILE} with "${policy}"`,
    files: { [POLICY_FILE]: `${policy}\n` },
    message: "Shorten the window",
  });
  await narrator.say(`${US} waits ${SHORT_WINDOW_SECONDS} seconds and retries, as Flux does by itself.`);
  await narrator.wait(SHORT_WINDOW_SECONDS * 1000);
  await scene.accepts(US, setTag("1.4.0"));
}

async function rollingBack(scene: Scene): Promise<void> {
  const { narrator } = scene;
  const back = setTag("1.3.0");
  const declaration = "Rollback: 1.4.0 crashes on start";
  narrator.heading("4. Rolling back on purpose");
  await narrator.say("1.4.0 turns out to be broken. A bare downgrade looks like a mistake, even from a person.");
  await scene.refuses("downgrade", OPERATOR, back);
  await narrator.say(`The same change, with the line "${declaration}" in its commit message:`);
  await scene.accepts(OPERATOR, { ...back, message: `${back.message}\n\n${declaration}` });
  await narrator.say("Upgrades now count from 1.3.0, so a fix below 1.4.0 can land.");
  await scene.accepts(US, setTag("1.3.1"));
  await scene.showHistory("1.0.0", "1.2.0", "1.3.0", "1.4.0", "1.3.0", "1.3.1");
}
