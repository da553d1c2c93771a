import type { Ledger } from "../../core/ledger/ledger.ts";
import { type PinStatus, pinStatuses } from "../../core/pin-state/status.ts";
import type { Writer } from "../../core/policy/types.ts";
import { defaultPolicy } from "../../core/policy-file/schema.ts";
import { type Authors, classifyAuthors } from "./authors.ts";
import { type Contention, selfUndoingPins, sharedPins } from "./contention.ts";
import type { FluxSetup } from "./flux-setup.ts";

/** What a history says that the writer of its policy should know. */
export interface HistorySummary extends FluxSetup {
  commits: number;
  pins: number;
  authors: Authors;
  belowFloor: PinStatus[];
  shared: Contention[];
  selfUndoing: Contention[];
}

export const MAX_LISTED_AUTHORS = 20;
const LONGEST_NAME = 100;

/** A glob for just this author's name. Name globs have no escapes, so `?` stands in for what would be syntax. */
export function authorGlob({ name, email }: Writer): string {
  const characters = [...(name || email || "?").replace(/[*{}!\\\p{C}\p{Zl}\p{Zp}]/gu, "?")];
  return characters.slice(0, LONGEST_NAME).join("") + (characters.length > LONGEST_NAME ? "*" : "");
}

/** Reads the history as the policy that `init` drafts will. */
export function summarizeHistory(ledger: Ledger, flux: FluxSetup, now: number): HistorySummary {
  const authors = classifyAuthors(ledger);
  const automation = authors.likely.slice(0, MAX_LISTED_AUTHORS).map(({ writer }) => authorGlob(writer));
  const policy = { ...defaultPolicy, automation };
  const all = pinStatuses(ledger, policy, now);
  const pins = all.map(({ event }) => event);
  return {
    ...flux,
    commits: ledger.length,
    pins: pins.length,
    authors,
    belowFloor: all.filter(({ isBelowFloor }) => isBelowFloor),
    shared: sharedPins(pins, policy),
    selfUndoing: selfUndoingPins(pins, policy),
  };
}
