import fc from "fast-check";
import { expect, test } from "vitest";
import { cart, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

/** How many releases each cluster's view is behind the registry. They are dealt out anew for each release. */
const LAGS = [0, 0, 1, 2, 2, 3];
/** Minor versions. They cross from 9 to 10, where the order of text is wrong. */
const RELEASES = [9, 10, 11];
const FIRST = 5;
const DEALS = fc.sample(fc.shuffledSubarray(LAGS, { minLength: LAGS.length }), { seed: 7, numRuns: RELEASES.length });
const LOST_THE_RACE = /fetch first|non-fast-forward|failed to update ref|cannot lock ref|incorrect old value/;

const tagOf = (minor) => `1.${minor}.0`;

/** Does what Flux does: takes a fresh tip, writes its own view over whatever is there, and retries a lost race. */
async function reconcile({ clone, who }, minor) {
  // A writer loses only when another one lands, and each lands at most once for a release.
  for (let attempt = 0; attempt < LAGS.length; attempt++) {
    await clone.reset();
    await clone.commit(who, cart(tagOf(minor)));
    const { status, text } = await clone.push(who);
    if (status === 0) return "landed";
    if (text.includes("[downgrade]")) return "refused";
    expect(text).toMatch(LOST_THE_RACE);
  }
  throw new Error(`${who.name} lost more races than it has rivals`);
}

/**
 * For each release, all six push at once. One of them knows that release, and at the next, one is two behind. So
 * however the pushes interleave, an older version is pushed after a newer one has landed.
 */
async function race(repo) {
  const writers = await Promise.all(
    LAGS.map(async (_, index) => {
      const name = `flux-${index}`;
      return { clone: await repo.clone(), who: { name, email: `${name}@example.test`, pusher: name } };
    }),
  );
  const pushes = [];
  for (const [round, newest] of RELEASES.entries()) {
    const running = writers.map(async (writer, index) => {
      const lag = DEALS[round][index];
      return { lag, outcome: await reconcile(writer, newest - lag) };
    });
    pushes.push(...(await Promise.all(running)));
  }
  const patches = await repo.bareGit("log", "--reverse", "--patch", "--format=", "main", "--", "cart.yaml");
  const history = Array.from(patches.matchAll(/^\+.*cart:1\.(\d+)\.0$/gm), ([, minor]) => Number(minor));
  const stepsBack = history.filter((minor, index) => minor < history[index - 1]);
  return { pushes, history, stepsBack };
}

test("without the hook, six lagging writers take main backwards", async () => {
  const repo = await Repo.create();
  await repo.past(OPERATOR, cart(tagOf(FIRST)));
  await repo.pushPasses(OPERATOR);
  const { pushes, stepsBack } = await race(repo);
  expect(pushes.filter(({ outcome }) => outcome !== "landed")).toEqual([]);
  expect(stepsBack).not.toEqual([]);
});

test("with the hook, main never goes backwards and ends at the newest", async () => {
  // With no window to space the writers out, the floor alone has to hold.
  const repo = await Repo.guarded(await Service.start(), cart(tagOf(FIRST)), { policy: "window: off\n" });
  const { pushes, history, stepsBack } = await race(repo);
  expect(stepsBack, history.join(" ")).toEqual([]);
  expect(history).toEqual(expect.arrayContaining(RELEASES));
  expect(history.at(-1)).toBe(RELEASES.at(-1));
  const refused = pushes.filter(({ outcome }) => outcome === "refused");
  expect(refused).not.toEqual([]);
  expect(refused.filter(({ lag }) => lag === 0)).toEqual([]);
});
