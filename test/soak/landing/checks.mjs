import { readHistory } from "../history.mjs";
import { isBelow } from "../model/values.mjs";
import { FIXED, SALVAGED_IMAGES } from "./clusters.mjs";

/** Each image must end at its newest. On the way, only a restore may take one down, and `FIXED` may not change. */
export async function checkLanding(clusters) {
  await clusters.expectNewest();
  const { moves, steps } = await readHistory(clusters.host);
  const restoredTo = moves.filter(({ era }, index) => era > (moves[index - 1]?.era ?? 0)).map(({ tip }) => tip);
  const problems = [...clusters.problems];
  const [first, ...later] = steps;
  const tags = { ...first.changes };
  const tally = { ...clusters.tally, byIntake: 0, bySalvage: 0 };
  const passed = new Set([first.commit]);
  for (const { commit, changes } of later) {
    const isRestore = passed.has(commit) && restoredTo.includes(commit);
    passed.add(commit);
    // Those that the soak's writers made have an author.
    const isByService = !clusters.host.commits.get(commit)?.author;
    for (const [image, tag] of isRestore ? [] : Object.entries(changes)) {
      if (image in FIXED || isBelow(tag, tags[image])) {
        problems.push(`forbidden: ${commit} took ${image} from ${tags[image]} to ${tag}`);
      }
      if (isByService) tally[SALVAGED_IMAGES.includes(image) ? "bySalvage" : "byIntake"]++;
    }
    Object.assign(tags, changes);
  }
  return { tally, problems };
}
