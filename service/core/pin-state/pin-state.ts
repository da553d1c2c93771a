import { NO_PROVENANCE, type Provenance } from "../evidence/types.ts";
import { isSameAddress, type PinEvent } from "../ledger/entry.ts";
import type { Policy } from "../policy/types.ts";
import { finish, type Work } from "../work.ts";
import { withFollowed } from "./stages.ts";
import { type Legacy, PinState } from "./state.ts";
import { setsValue, type ValueChange, valueChangeOf } from "./value-change.ts";

export type { PinState };

/** A pin is asked for at several points: on branches that share it, or at its tip while a push is gone through. */
const STATES_PER_PIN = 3;
const EVENTS_PER_PAUSE = 200;

interface KnownState {
  event: PinEvent;
  state: PinState;
}

/** Spares a push from applying a pin's whole history. */
interface Memo {
  policy: Policy;
  provenance: Provenance;
  /** By the pin's identity, the latest used last. */
  states: WeakMap<object, KnownState[]>;
  /** By the last event at a place. */
  legacies: WeakMap<PinEvent, Legacy>;
}

/** A state on its way to `event`. */
interface Progress extends KnownState {
  /** The events that it still lacks, the oldest last. */
  lacking: PinEvent[];
}

const memos = new WeakMap<Provenance, WeakMap<Policy, Memo>>();

function memoFor(policy: Policy, provenance: Provenance): Memo {
  let memo = memos.get(provenance)?.get(policy);
  if (!memo) {
    memo = { policy, provenance, states: new WeakMap(), legacies: new WeakMap() };
    memos.set(provenance, (memos.get(provenance) ?? new WeakMap()).set(policy, memo));
  }
  return memo;
}

/** The state once `event` has landed. It is valid only until the next call for the same pin. */
export function stateAfter(policy: Policy, event: PinEvent, provenance: Provenance = NO_PROVENANCE): PinState {
  return stateAtHand(policy, event, provenance) ?? finish(workOutState(policy, event, provenance));
}

/** `stateAfter`, if it takes no more than applying this one event, as it does for nearly every change. */
export function stateAtHand(
  policy: Policy,
  event: PinEvent,
  provenance: Provenance = NO_PROVENANCE,
): PinState | undefined {
  const memo = memoFor(policy, provenance);
  const known = memo.states.get(event.identity)?.at(-1);
  if (!known) return undefined;
  if (known.event === event.previous && applyNext(memo, event, known.state)) known.event = event;
  return known.event === event ? known.state : undefined;
}

/** `stateAfter`, with pauses. */
export function* workOutState(policy: Policy, event: PinEvent, provenance: Provenance = NO_PROVENANCE): Work<PinState> {
  const memo = memoFor(policy, provenance);
  // A place's last pin may itself have taken that place over, so recursion could overflow the stack.
  const waiting: Progress[] = [];
  let current = begin(memo, event);
  for (let count = 1; ; count++) {
    if (count % EVENTS_PER_PAUSE === 0) yield;
    const next = current.lacking.at(-1);
    if (!next) {
      remember(memo, current);
      const outer = waiting.pop();
      if (!outer) return current.state;
      keepLegacy(memo, current.event, current.state);
      current = outer;
    } else if (applyNext(memo, next, current.state)) {
      current.lacking.pop();
    } else if (next.takesOver) {
      waiting.push(current);
      current = begin(memo, next.takesOver);
    }
  }
}

/** Adds whether a change follows a rollback in the earlier stage. `state` is the pin's before it. */
export function inItsStage(change: ValueChange, state: PinState): ValueChange {
  if (!change.settings.after) return change;
  return withFollowed(change, state, (event) => stateAfter(change.policy, event, change.provenance));
}

/** Takes the nearest earlier state out of the memo, so that nobody else uses it during a pause. */
function begin({ states }: Memo, event: PinEvent): Progress {
  const known = states.get(event.identity) ?? [];
  const lacking: PinEvent[] = [];
  for (let reached: PinEvent | undefined = event; reached; reached = reached.previous) {
    const index = known.findIndex((it) => it.event === reached);
    const [found] = index < 0 ? [] : known.splice(index, 1);
    if (found) return { event, state: found.state, lacking };
    lacking.push(reached);
  }
  return { event, state: new PinState(), lacking };
}

function remember({ states }: Memo, { event, state }: KnownState): void {
  const known = states.get(event.identity);
  if (!known) states.set(event.identity, [{ event, state }]);
  else if (known.push({ event, state }) > STATES_PER_PIN) known.shift();
}

/** Returns false if the event takes over a place whose legacy must be worked out first. */
function applyNext(memo: Memo, event: PinEvent, state: PinState): boolean {
  const { policy, provenance } = memo;
  const { previous, takesOver } = event;
  // Noting this now spares going through the history again, should a pin come back to the place that this one leaves.
  const leaves = previous && !previous.takesOver && (takesOver || !isSameAddress(previous.pin, event.pin));
  if (leaves) keepLegacy(memo, previous, state);
  if (takesOver) {
    const legacy = memo.legacies.get(takesOver);
    if (!legacy) return false;
    state.inherit(legacy, valueChangeOf(policy, previous ?? takesOver, provenance));
  } else if (setsValue(event)) {
    state.apply(inItsStage(valueChangeOf(policy, event, provenance), state));
  }
  return true;
}

function keepLegacy({ policy, legacies }: Memo, last: PinEvent, state: PinState): void {
  if (!legacies.has(last)) legacies.set(last, state.legacy(last, valueChangeOf(policy, last).order));
}
