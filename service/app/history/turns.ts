import { setImmediate as nextTurn } from "node:timers/promises";
import type { Step } from "../../core/ledger/step.ts";
import { weightOf } from "../../core/ledger/topics.ts";

/** A push needs tens of turns of the event loop, so work on a long history takes only a few milliseconds of each. */
export const WEIGHT_PER_TURN = 500;

/** Spreads work on many steps over turns of the event loop. */
export class Turns {
  private spent = 0;

  /** Await this after the work on each step. */
  after(step: Step): Promise<void> | undefined {
    this.spent += weightOf(step);
    if (this.spent < WEIGHT_PER_TURN) return undefined;
    this.spent = 0;
    return nextTurn();
  }
}
