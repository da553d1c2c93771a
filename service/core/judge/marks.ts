import { type Allowance, type BranchActions, endOf } from "../actions/types.ts";
import type { LedgerEntry, PinEvent } from "../ledger/ledger.ts";
import type { Step } from "../ledger/step.ts";
import { holdKey } from "../pin-state/holds.ts";
import type { PinState } from "../pin-state/pin-state.ts";
import type { ValueChange } from "../pin-state/value-change.ts";
import type { Writer } from "../policy/types.ts";
import { changeOf } from "./finding.ts";

/** Notes on the events of one push what operators' actions mean for them. The marks are stored if the push lands. */
export class PushMarks {
  private readonly unspent: Set<Allowance>;
  /** The allowances for whole files that each entry has used. */
  private readonly forFiles = new Map<LedgerEntry, string[]>();

  /** `writer` is the push's, as its decision names it. */
  constructor(
    private readonly actions: BranchActions,
    private readonly writer: Writer | undefined,
  ) {
    this.unspent = new Set(actions.allowances);
  }

  markAllowed(event: PinEvent): void {
    if (this.unspent.size === 0 || event.allowed) return;
    const { file, pin, image, from, to, digest = "" } = changeOf(event);
    const isIt = ({ change: it }: Allowance): boolean =>
      it?.pin === pin && it.image === image && it.from === from && it.to === to && it.digest === digest;
    const allowance = this.spend(event.step, file, isIt);
    if (allowance) event.allowed = { id: allowance.id, by: allowance.by, reason: allowance.reason };
  }

  /** The allowance for what a rule found in a whole file, if there is one. */
  allowanceFor(entry: LedgerEntry, file: string, rule: string): Allowance | undefined {
    const allowance = this.spend(entry.step, file, (it) => it.rule === rule);
    if (allowance) this.forFiles.set(entry, [...(this.forFiles.get(entry) ?? []), allowance.id]);
    return allowance;
  }

  markHoldEnds(change: ValueChange, state: PinState): void {
    const ends = (state.holds?.putBackBy(change) ?? []).flatMap((hold) => {
      const move = this.actions.holdMoves.get(holdKey(hold));
      return move ? [[hold.value, move.until ?? null] as const] : [];
    });
    if (ends.length > 0) change.event.holdEnds = Object.fromEntries(ends);
  }

  /** An entry's step as it is stored, with its marks and evidence. Each change has the event at its own index. */
  stepToStore(entry: LedgerEntry): Step {
    const { step, events } = entry;
    const ids = [...events.flatMap(({ allowed }) => allowed?.id ?? []), ...(this.forFiles.get(entry) ?? [])];
    if (ids.length === 0 && !events.some(({ evidence, holdEnds }) => evidence || holdEnds)) return step;
    const changes = step.changes.map((change, index) => {
      const { evidence, allowed, holdEnds } = events[index] ?? {};
      return { ...change, evidence, allowed, holdEnds };
    });
    return { ...step, changes, spends: ids.length > 0 ? ids : undefined };
  }

  private spend(step: Step, file: string, isIt: (allowance: Allowance) => boolean): Allowance | undefined {
    // In the service's own commit, each change has the writer who asked for it.
    const writer = step.autocommit ? step.writer : this.writer;
    const found = [...this.unspent].find(
      (it) => it.file === file && step.time < endOf(it) && isIt(it) && writer && isSameAccount(it.writer, writer),
    );
    if (found) this.unspent.delete(found);
    return found;
  }
}

function isSameAccount(a: Writer, b: Writer): boolean {
  return (
    a.name === b.name && a.email.toLowerCase() === b.email.toLowerCase() && a.pusher === b.pusher && a.key === b.key
  );
}
