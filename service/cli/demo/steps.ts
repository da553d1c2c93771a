import { join } from "node:path";
import { POLICY_FILE } from "../../core/policy/types.ts";
import type { DemoEnvironment } from "./environment.ts";
import { Fleet, IMAGE } from "./fleet.ts";
import type { DemoPrinter } from "./printer.ts";
import { PushRunner, setTag } from "./push-runner.ts";

export const EU = "flux-eu";
const US = "flux-us";
const CI = "ci";
export const OPERATOR = "operator";
export const SHORT_WINDOW_SECONDS = 3;

/** Runs the demo's steps. Returns the guarded repository in its final state. */
export async function runDemoSteps(environment: DemoEnvironment, printer: DemoPrinter): Promise<Fleet> {
  await printer.paragraph(
    `Two clusters, ${EU} and ${US}, each write the newest ${IMAGE} tag that`,
    "they know of into one git repository. Neither looks at the tag that it overwrites.",
    "Every push below is a real git push, in a temporary folder.",
  );
  const open = await startAt("1.0.0", await Fleet.create(join(environment.folder, "open")));
  await withoutTheGate(new PushRunner(open, printer));

  const guarded = await startAt("1.0.0", await Fleet.create(join(environment.folder, "guarded")));
  await environment.guard(guarded.gitDir, "demo/fleet");
  const runner = new PushRunner(guarded, printer);
  await withTheGate(runner, environment.url);
  await takingTurns(runner);
  await rollingBack(runner);
  await lateBuild(environment, printer);
  await printer.paragraph("With Highwater, main went back only once: when someone said why.");
  return guarded;
}

async function startAt(tag: string, fleet: Fleet): Promise<Fleet> {
  const { files, message } = setTag(tag);
  const { isAccepted, output } = await fleet.write(OPERATOR, files, message);
  if (!isAccepted) throw new Error(`Cannot push to ${fleet.gitDir}: ${output}`);
  return fleet;
}

async function withoutTheGate(runner: PushRunner): Promise<void> {
  runner.printer.heading("1. Without Highwater");
  await runner.printer.paragraph(`1.2.0 is out. ${US} scanned the registry too early, and knows only 1.1.0.`);
  await runner.expectAccepted(EU, setTag("1.2.0"));
  await runner.expectAccepted(US, setTag("1.1.0"));
  await runner.expectAccepted(EU, setTag("1.2.0"));
  await runner.showHistory("1.0.0", "1.2.0", "1.1.0", "1.2.0");
  await runner.printer.paragraph("Git saw no conflict, so every cluster was told to downgrade, then to upgrade again.");
}

async function withTheGate(runner: PushRunner, url: string): Promise<void> {
  runner.printer.heading("2. The same race, with Highwater");
  await runner.printer.paragraph(`A new repository, whose hook asks the service at ${url} about each push.`);
  await runner.expectAccepted(EU, setTag("1.2.0"));
  await runner.expectRefused("downgrade", US, setTag("1.1.0"));
  await runner.showHistory("1.0.0", "1.2.0");
}

/** The refusal happens within the default window and the retry after the short one, so a slow machine passes too. */
async function takingTurns(runner: PushRunner): Promise<void> {
  const { printer } = runner;
  const policy = `window: ${SHORT_WINDOW_SECONDS}s`;
  printer.heading("3. Competing bots take turns");
  await printer.paragraph("After one bot changes a tag, the others wait out a window, even to upgrade it.");
  await runner.expectAccepted(EU, setTag("1.3.0"));
  await runner.expectRefused("window", US, setTag("1.4.0"));
  await printer.paragraph("A minute is long for a demo. The rules are set by a file in the repository.");
  await runner.expectAccepted(OPERATOR, {
    label: `${POLICY_FILE} with "${policy}"`,
    files: { [POLICY_FILE]: `${policy}\n` },
    message: "Shorten the window",
  });
  await printer.paragraph(`${US} waits ${SHORT_WINDOW_SECONDS} seconds and retries, as Flux does by itself.`);
  await printer.wait(SHORT_WINDOW_SECONDS * 1000);
  await runner.expectAccepted(US, setTag("1.4.0"));
}

async function rollingBack(runner: PushRunner): Promise<void> {
  const { printer } = runner;
  const back = setTag("1.3.0");
  const declaration = "Rollback: 1.4.0 crashes on start";
  printer.heading("4. Rolling back on purpose");
  await printer.paragraph("1.4.0 turns out to be broken. A bare downgrade looks like a mistake, even from a person.");
  await runner.expectRefused("downgrade", OPERATOR, back);
  await printer.paragraph(`The same change, with the line "${declaration}" in its commit message:`);
  await runner.expectAccepted(OPERATOR, { ...back, message: `${back.message}\n\n${declaration}` });
  await printer.paragraph("Upgrades now count from 1.3.0, so a fix below 1.4.0 can land.");
  await runner.expectAccepted(US, setTag("1.3.1"));
  await runner.showHistory("1.0.0", "1.2.0", "1.3.0", "1.4.0", "1.3.0", "1.3.1");
}

async function lateBuild({ folder, guard }: DemoEnvironment, printer: DemoPrinter): Promise<void> {
  printer.heading("5. A late build");
  const shop = await Fleet.create(join(folder, "shop"));
  const commits = ["Open the shop", "Add a cart", "Add a search", "Fix the cart"];
  const [first = "", older = "", , newer = ""] = await shop.develop(OPERATOR, commits);
  await guard((await startAt(first, shop)).gitDir, "demo/shop");
  const runner = new PushRunner(shop, printer);
  await printer.paragraph(
    "Another repository holds its own source code, and CI tags each image with its commit's hash.",
    `The build of ${older} is slow, and ends after that of the later commit ${newer}.`,
  );
  await runner.expectAccepted(CI, setTag(newer));
  await runner.expectRefused("downgrade", CI, setTag(older));
  await runner.showHistory(first, newer);
}
