import type { IntakeProgress, IntakePush } from "../../infra/store/autocommit-store.ts";

/** Commit dates, and a forge's times, are in whole seconds. */
const SECOND_MS = 1000;
const PUSHES_REMEMBERED = 100;

/** What is known of a push that has landed on an intake branch. */
export interface IntakeReport extends Omit<IntakePush, "time"> {
  /** When it was pushed, if that is known. When the report came says nothing of it. */
  time?: number;
  /** The service took `time` itself, as it accepted the push. */
  isTimeExact?: boolean;
  /** The branch's tip at some time after this push, if that is known. */
  laterTip?: string;
  /** The reason of a push option. */
  declared?: string;
}

/** A report, with what git says of its tip and that of the latest push read. */
interface PushEvidence extends IntakeReport {
  /** Its commit's date, if nothing better is known. */
  time: number;
  /** The latest push's tip contains this one's. */
  isBehind: boolean;
  /** This push's tip contains the latest one's. */
  isAhead: boolean;
}

export interface PushPlace {
  /** It was made before the latest push that has been read. */
  isLate: boolean;
  /** When it was pushed, adjusted so that times follow the branch's order. They are equal where that is not known. */
  time: number;
}

/** Where a push that has not been read before stands on its branch. */
export function placePush(push: PushEvidence, seen: IntakeProgress | undefined): PushPlace {
  if (!seen) return { isLate: false, time: push.time };
  const order = orderOf(push, seen);
  if (order === "before") return { isLate: true, time: Math.min(push.time, seen.time - 1) };
  // The millisecond in between is for any pushes that were never reported.
  return { isLate: false, time: order === "after" ? Math.max(push.time, seen.time + 2) : seen.time };
}

export function isRepeat({ old, tip, laterTip }: IntakeReport, seen: IntakeProgress): boolean {
  if (tip === seen.tip) return true;
  // A branch that was rewound may really take the same push again.
  if (old === seen.tip && laterTip === tip) return false;
  return seen.read.some((it) => it.old === old && it.tip === tip);
}

/** Tips and ancestry decide. Times are the last resort, for a branch that was deleted or rewritten in between. */
function orderOf(push: PushEvidence, seen: IntakeProgress): "before" | "after" | "unknown" {
  if (push.laterTip === seen.tip) return "before";
  if (push.old === seen.tip || push.isAhead) return "after";
  if (push.isBehind || seen.read.some(({ old }) => old === push.tip)) return "before";
  if (!push.isTimeExact) {
    if (push.laterTip === push.tip) return "after";
    if (Math.abs(push.time - seen.time) < SECOND_MS) return "unknown";
  }
  return push.time < seen.time ? "before" : "after";
}

export function progressAfter(
  seen: IntakeProgress | undefined,
  { old, tip, pusher, time, isLate }: IntakePush & PushPlace,
): IntakeProgress {
  const read = [...(seen?.read ?? []), { old, tip }].slice(-PUSHES_REMEMBERED);
  return seen && isLate ? { ...seen, read } : { tip, pusher, time, read };
}

/** The unbroken run of pushes that ends at `tip`, oldest first, back to `start` at most. `pushes` is newest first. */
export function leadingTo<T extends Pick<IntakePush, "old" | "tip">>(
  tip: string | undefined,
  pushes: T[],
  start?: string,
): T[] {
  const run: T[] = [];
  for (let at = tip; at && at !== start; ) {
    const push = pushes.find((it) => it.tip === at && !run.includes(it));
    if (!push) break;
    run.unshift(push);
    at = push.old;
  }
  return run;
}
