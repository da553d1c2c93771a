import type { Ruling } from "../gate/decide.ts";
import { isIgnored } from "../policy/settings.ts";
import type { Policy } from "../policy/types.ts";
import { matchesPusher } from "../policy/writers.ts";
import { addressOf, netWishes, type Offer } from "./offers.ts";
import { isOwnCommit } from "./own-commits.ts";

/** What to try to land of a refused push, if the policy names its pusher. */
export function salvageOffer(policy: Policy, { id, branch, base, steps, findings }: Ruling): Offer | undefined {
  const last = steps.at(-1);
  if (!base || !last || !matchesPusher(policy.salvage, last.writer.pusher) || steps.some(isOwnCommit)) return undefined;
  const refusals = new Map(
    findings
      .filter(({ level }) => level === "refuse")
      .reverse()
      .map(({ file, pin = "", rule, message }) => [addressOf({ file, key: pin }), `[${rule}] ${message}`]),
  );
  const wishes = netWishes(steps)
    .filter(({ before, after }) => !isIgnored(policy, before.file) && !isIgnored(policy, after.file))
    .map((wish) => ({ ...wish, refusal: refusals.get(addressOf(wish.after)) }));
  if (wishes.every(({ refusal }) => refusal)) return undefined;
  return { id, way: "salvage", branch, leftAt: base, writer: last.writer, time: last.time, due: last.time, wishes };
}
