import type { OrderSpec } from "../tags/types.ts";

/** Milliseconds. `off` is 0 and `forever` is Infinity. */
export type Duration = number;

/** The settings that `overrides` can set for single pins. */
export interface PinSettings {
  mode: "enforce" | "warn";
  floor: "since-rollback" | "all-time";
  order: OrderSpec;
  window: Duration;
  windowScope: "pin" | "file" | "branch";
  flap: Duration;
  hold: Duration;
  allowAfter: Duration;
  rollbackBy: string[];
}

export interface Override extends Partial<PinSettings> {
  paths?: string[];
  images?: string[];
}

export interface Intake {
  from: string;
  to: string;
  batch: Duration;
  by: string[];
}

/** A policy file with its defaults filled in. */
export interface Policy extends PinSettings {
  branches: string[];
  ignore: string[];
  automation: string[];
  people: string[];
  throttle: Duration;
  overrides: Override[];
  salvage: string[];
  intake: Intake[];
}

export interface PolicyProblem {
  /** From 1, where the problem has a place. */
  line?: number;
  message: string;
}

export type PolicyResult = { valid: true; policy: Policy } | { valid: false; problems: PolicyProblem[] };

/** Who made a change: the commit's author, and the pusher as the host authenticated it, if known. */
export interface Writer {
  name: string;
  email: string;
  pusher?: string;
  /** The SSH key, on hosts that report a deploy key as the user who added it. It only tells writers apart. */
  key?: string;
}
