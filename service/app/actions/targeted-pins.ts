import { findTarget, type PinTarget, similarNames, targetMatcher } from "../../core/actions/target.ts";
import { UserError } from "../../core/errors.ts";
import type { Ledger, PinEvent } from "../../core/ledger/ledger.ts";
import { isIgnored } from "../../core/policy/settings.ts";
import type { RepoState } from "../gate/repo-state.ts";
import { onBranch } from "./plan.ts";

export interface BranchPin {
  branch: string;
  ledger: Ledger;
  event: PinEvent;
}

/** The pins on one guarded branch, or on all. */
export function pinsOn({ ledgers }: RepoState, only: string | undefined): BranchPin[] {
  if (only !== undefined && !ledgers.has(only)) {
    throw new UserError(`"${only}" is no guarded branch. Those are: ${[...ledgers.keys()].join(", ") || "none"}.`);
  }
  return [...ledgers]
    .filter(([branch]) => branch === (only ?? branch))
    .flatMap(([branch, ledger]) =>
      ledger.latestEvents().flatMap((event) => (event.deleted ? [] : { branch, ledger, event })),
    );
}

/** A target that matches nothing must not look like an action that took effect. */
export function targetedPins(
  state: RepoState,
  { target: name, branch }: { target: string; branch?: string },
): { target: PinTarget; pins: BranchPin[] } {
  const all = pinsOn(state, branch);
  const judged = all.filter(({ event }) => !isIgnored(state.policy, event.pin.file));
  const placed = judged.map(({ event }) => event.pin);
  const target = findTarget(placed, name);
  if (target) {
    const matches = targetMatcher(target);
    return { target, pins: judged.filter(({ event }) => matches(event.pin)) };
  }
  const none = `No pin${onBranch(branch)} matches "${name}"`;
  const everyPin = all.map(({ event }) => event.pin);
  if (findTarget(everyPin, name)) throw new UserError(`${none}, except in files that the policy ignores.`);
  const near = similarNames(placed, name);
  throw new UserError(
    `${none}. ${near.length > 0 ? `Did you mean ${near.join(", ")}?` : "Give an image, a file or a folder."}`,
  );
}
