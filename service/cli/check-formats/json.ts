import { jsonText } from "../output.ts";
import type { CheckResult } from "./result.ts";

export function checkJson({ verdict, findings, message }: CheckResult): string {
  return jsonText({ verdict, findings, message }, 2);
}
