import { z } from "zod";
import { valueText } from "../format/values.ts";
import type { PinEvent } from "../ledger/ledger.ts";
import { stateAfter } from "../pin-state/pin-state.ts";
import { type Stay, staysAt } from "../pin-state/stages.ts";
import { valueChangeOf, whenAndWho } from "../pin-state/value-change.ts";
import { pinValue } from "../pins/value.ts";
import { formatDuration } from "../policy/duration.ts";
import { duration, globs, isOff } from "../policy/fields.ts";
import { settingsFor } from "../policy/settings.ts";
import { earlierStageOf, isCounterpart, isInStage } from "../policy/stages.ts";
import type { EarlierStage } from "../policy/types.ts";
import { defineRule, type PinInput, type Violation } from "./rule.ts";

const AFTER = "must be a map of paths and soak, as in {paths: [envs/staging], soak: 1h}, or off";

export const earlierStageSchema = z.strictObject(
  {
    paths: globs("path", { min: 1 }).describe("Globs on the files of the earlier stage."),
    soak: duration().nullish().describe("How long the earlier stage must have had a value. By default, 0."),
  },
  AFTER,
);

export const stageRule = defineRule({
  id: "stage",
  summary: "took a value that the earlier stage had not proved",
  binds: "everyone",
  passedBy: ["declaration"],
  settings: {
    after: {
      schema: z.preprocess(
        (value) => (isOff(value) ? false : value),
        z.union(
          [z.literal(false), earlierStageSchema.transform(({ paths, soak }) => ({ paths, soak: soak ?? 0 }))],
          AFTER,
        ),
      ),
      default: false as EarlierStage | false,
      description: "The stage that must have had a value first.",
      isPerPin: true,
    },
  },
  looksBack: (all) => (all.some(({ after }) => after) ? Number.POSITIVE_INFINITY : 0),
  checkChange: (input) => (input.follows ? undefined : check(input)),
  checkPin: (input) => (entersStage(input) ? check(input) : undefined),
});

/** A pin that only moves within its stage has its value there already. */
function entersStage({ event: { deleted, previous }, policy, settings }: PinInput): boolean {
  if (deleted || !settings.after) return false;
  if (!previous || previous.deleted) return true;
  const before = earlierStageOf(settingsFor(policy, previous.pin.file, previous.pin.image), previous.pin);
  return before !== settings.after;
}

function check({ event, settings, policy, branch, facts, now }: PinInput): Violation | undefined {
  const { pin } = event;
  const stage = earlierStageOf(settings, pin);
  if (!stage || !pinValue(pin)) return undefined;
  const { provenance } = facts.evidence;
  const earlier = branch.pins((it) => isInStage(stage, it.file) && isCounterpart(it, pin), now).map((it) => it.event);
  if (earlier.length === 0) return undefined;
  const stays: Stay[] = [];
  for (const last of earlier) {
    for (const stay of staysAt(pin, valueChangeOf(policy, last, provenance), stateAfter(policy, last, provenance))) {
      // Commit dates can run backwards, which must not matter where there is no soak.
      if (!stay.undone && Math.max(0, (stay.left?.step.time ?? now) - stay.set.step.time) >= stage.soak)
        return undefined;
      stays.push(stay);
    }
  }
  return explained(valueText(pin), stage, { earlier, stays }, now);
}

function explained(
  value: string,
  { paths, soak }: EarlierStage,
  { earlier, stays }: { earlier: PinEvent[]; stays: Stay[] },
  now: number,
): Violation {
  const needed = formatDuration(soak);
  const [soaking] = stays.filter(({ left }) => !left).sort((a, b) => a.set.step.time - b.set.step.time);
  if (soaking) {
    const { set } = soaking;
    return {
      message: `${set.pin.file} got ${value} ${whenAndWho(set, now)}. It must soak there for ${needed}.`,
      retryAt: set.step.time + soak,
    };
  }
  const where = paths.join(", ");
  const wait = {
    passesOnce: `${where} ${soak ? `has had it for ${needed}` : "has it"}`,
    remedy: "An operator can allow this change.",
  };
  const [{ set, left, undone } = {} as Partial<Stay>] = stays;
  if (undone) {
    const { event, rollback } = undone;
    const reason = rollback.reason ? ` (${rollback.reason})` : "";
    return {
      message: `${event.pin.file} was rolled back from ${value} ${whenAndWho(event, now, rollback.by)}${reason}.`,
      ...wait,
    };
  }
  if (set && left) {
    const length = formatDuration(left.step.time - set.step.time);
    return { message: `${set.pin.file} had ${value} for only ${length}. It must soak there for ${needed}.`, ...wait };
  }
  const current = [...new Set(earlier.map(({ pin }) => valueText(pin)))].slice(0, 3).join(", ");
  return { message: `This pin comes after ${where}, which has never had ${value}. It has ${current}.`, ...wait };
}
