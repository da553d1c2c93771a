import { type Diagnostics, PROTOCOL_VERSION } from "../../app/queries/diagnostics.ts";
import { printable } from "../../core/format/text.ts";

export interface Reply {
  /** `unavailable` is an outage, in which the hook may be set to accept pushes. `refuse` always rejects the push. */
  outcome: "accept" | "refuse" | "unavailable" | "need";
  isUndecided?: true;
  /** Lines for the pusher to read. */
  lines?: string[];
  needs?: string[];
  facts?: Diagnostics;
  /** The hook may cache this, to skip the service for pushes to other branches. */
  branches?: { policyBlob: string | undefined; guarded: string[]; intake: string[]; hasBase: boolean };
}

export function undecided(outcome: "refuse" | "unavailable", cause: string): Reply {
  return { outcome, isUndecided: true, lines: [`  [undecided] ${cause}`] };
}

export const FIRST_LINE = `highwater ${PROTOCOL_VERSION}\n`;

/** All but the first line. */
export function formatReply({ outcome, lines = [], needs = [], facts, branches }: Reply): string {
  return [
    ...lines.map((line) => `say ${printable(line)}`),
    ...needs.map((need) => `need ${need}`),
    ...(facts ? [`facts ${JSON.stringify(facts)}`] : []),
    ...(branches
      ? [
          `policy ${branches.policyBlob ?? "none"}`,
          `guarded ${branches.guarded.join(" ")}`,
          `intake ${branches.intake.join(" ")}`,
          ...(branches.hasBase ? ["base yes"] : []),
        ]
      : []),
    // Last, so that a reply which was cut off has no outcome.
    `outcome ${outcome}`,
    "",
  ].join("\n");
}
