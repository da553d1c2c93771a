import { printable } from "../../report/printable.ts";
import { findingLines } from "../../report/text.ts";
import type { CheckResult } from "./result.ts";

export function checkText({ verdict, findings, message }: CheckResult): string {
  if (verdict === "undecided") return `highwater: could not decide\n  [undecided] ${printable(message)}`;
  return [`highwater: ${printable(message)}`, ...findings.flatMap(findingLines)].join("\n");
}
