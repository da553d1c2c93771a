import type { Ledger } from "../history/ledger.ts";
import { defaultPolicy } from "../policy/defaults.ts";
import type { Writer } from "../policy/types.ts";
import { type Standing, standings } from "../rules/standing.ts";
import { type Authors, surveyAuthors } from "./authors.ts";
import { type Contention, selfUndoingPins, sharedPins } from "./contention.ts";
import type { FluxSetup } from "./flux-setup.ts";

/** What a history says that the writer of its policy should know. */
export interface Survey extends FluxSetup {
  commits: number;
  pins: number;
  authors: Authors;
  belowFloor: Standing[];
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
export function survey(ledger: Ledger, flux: FluxSetup, now: number): Survey {
  const authors = surveyAuthors(ledger);
  const automation = authors.likely.slice(0, MAX_LISTED_AUTHORS).map(({ writer }) => authorGlob(writer));
  const policy = { ...defaultPolicy, automation };
  const all = standings(ledger, policy, now);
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
