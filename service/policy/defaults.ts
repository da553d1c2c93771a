import type { Policy } from "./types.ts";

const SECOND = 1000;

export const DEFAULT_INTAKE_BATCH = 30 * SECOND;

/** What holds where there is no policy file, and for each key that a file leaves out. */
export const defaultPolicy: Policy = {
  mode: "enforce",
  branches: ["main", "master"],
  ignore: [],
  automation: [],
  people: [],
  rollbackBy: ["*"],
  floor: "since-rollback",
  order: "auto",
  window: 60 * SECOND,
  windowScope: "pin",
  flap: 10 * 60 * SECOND,
  hold: 24 * 60 * 60 * SECOND,
  throttle: 0,
  allowAfter: 0,
  overrides: [],
  salvage: [],
  intake: [],
};
