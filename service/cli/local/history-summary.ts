import type { Ledger } from "../../core/ledger/ledger.ts";
import { type PinStatus, pinStatuses } from "../../core/pin-state/status.ts";
import type { BasePolicy, Policy, Writer } from "../../core/policy/types.ts";
import { policyWithoutFile } from "../../core/policy-file/in-force.ts";
import { type Authors, classifyAuthors } from "./authors.ts";
import { type Contention, selfUndoingPins, sharedPins } from "./contention.ts";
import type { FluxSetup } from "./flux-setup.ts";

/** Findings from a repository's history that help in writing its policy. */
export interface HistorySummary extends FluxSetup {
  /** The policy that the draft amounts to. */
  policy: Policy;
  commits: number;
  pins: number;
  authors: Authors;
  belowFloor: PinStatus[];
  shared: Contention[];
  selfUndoing: Contention[];
}

export const MAX_LISTED_AUTHORS = 20;
const LONGEST_NAME = 100;

/** A glob for this author's name. Name globs have no escapes, so `?` replaces each special character. */
export function authorGlob({ name, email }: Writer): string {
  const characters = [...(name || email || "?").replace(/[*{}!\\\p{C}\p{Zl}\p{Zp}]/gu, "?")];
  return characters.slice(0, LONGEST_NAME).join("") + (characters.length > LONGEST_NAME ? "*" : "");
}

/** Evaluates the history under the policy that `init` is about to draft. */
export function summarizeHistory(ledger: Ledger, flux: FluxSetup, now: number, base?: BasePolicy): HistorySummary {
  const authors = classifyAuthors(ledger);
  const automation = authors.likely.slice(0, MAX_LISTED_AUTHORS).map(({ writer }) => authorGlob(writer));
  const under = policyWithoutFile(base);
  const policy = base?.fixed.includes("automation")
    ? under
    : { ...under, automation: [...under.automation, ...automation] };
  const all = pinStatuses(ledger, policy, now);
  const pins = all.map(({ event }) => event);
  return {
    ...flux,
    policy,
    commits: ledger.length,
    pins: pins.length,
    authors,
    belowFloor: all.filter(({ isBelowFloor }) => isBelowFloor),
    shared: sharedPins(pins, policy),
    selfUndoing: selfUndoingPins(pins, policy),
  };
}
