import type { Finding } from "../judge/finding.ts";

/** What let an accepted push past the rules, if anything had to. A declared change that goes up is no rollback. */
export function intentOf(findings: Pick<Finding, "level" | "order">[]): "rollback" | "declared" | undefined {
  const passed = findings.filter(({ level }) => level === "allow");
  if (passed.length === 0) return undefined;
  return passed.some(({ order }) => order === "down" || order === "unordered") ? "rollback" : "declared";
}
