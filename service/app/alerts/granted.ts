import type { Finding, PassingChange } from "../../core/judge/finding.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";

type Asked = Pick<Finding | PassingChange, "file" | "pin" | "to" | "digest">;

/**
 * Whether a pin has been given the value that a push on top of `base` asked for, by whomever and wherever it has moved.
 * It counts even if the pin has changed again: the refusal's reasons are then out of date all the same.
 */
export function wasGranted(ledger: Ledger, base: string | undefined, { file, pin: key, to, digest }: Asked): boolean {
  if (key === undefined) return false;
  const last = ledger.follow({ file, key });
  const since = (base === undefined ? undefined : ledger.positionOf(base)) ?? ledger.length - 1;
  for (let event = last; event && event.entry.position > since; event = event.previous) {
    const { pin, deleted, takesOver } = event;
    // A push that removes a pin asks for no value.
    const isAsked = deleted ? !to && !digest : pin.tag === to && (!digest || pin.digest === digest);
    if (isAsked && !takesOver) return true;
  }
  return false;
}
