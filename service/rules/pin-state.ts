import type { PinEvent } from "../history/ledger.ts";
import type { Policy } from "../policy/types.ts";
import { mayRollBack } from "../policy/writers.ts";
import { Floors } from "./floors.ts";
import { type Move, moveOf, setsValue } from "./move.ts";

/** What a pin's history comes to under one policy. */
export class PinState {
  readonly floors = new Floors();

  /** Takes in a move that landed. */
  apply(move: Move): void {
    const { event, from, to, order, settings } = move;
    if (from?.tag === to.tag) return;
    if (settings.floor === "since-rollback" && this.floors.above(to.tag, order).length > 0 && isDeliberate(move)) {
      this.floors.forget(this.floors.tagsAbove(to.tag, order));
    }
    this.floors.add(event, order);
  }
}

function isDeliberate({ event, settings, automation }: Move): boolean {
  const { pusher } = event.step.writer;
  const isEntitled = pusher === undefined || mayRollBack(settings.rollbackBy, pusher);
  return isEntitled && (event.declared !== undefined || !automation);
}

/** The latest state worked out for each pin, so that a push costs one step and not the pin's whole history. */
const memos = new WeakMap<Policy, WeakMap<object, { event: PinEvent; state: PinState }>>();

/** The state once `event` has landed. It holds only until the next call for the same pin. */
export function stateAfter(policy: Policy, event: PinEvent): PinState {
  const byPin = memos.get(policy) ?? new WeakMap<object, { event: PinEvent; state: PinState }>();
  memos.set(policy, byPin);
  const memo = byPin.get(event.identity);
  const fresh: PinEvent[] = [];
  let reached: PinEvent | undefined = event;
  for (; reached && reached !== memo?.event; reached = reached.previous) fresh.push(reached);
  const state = reached && memo ? memo.state : new PinState();
  for (const next of fresh.reverse()) if (setsValue(next)) state.apply(moveOf(policy, next));
  byPin.set(event.identity, { event, state });
  return state;
}
