import type { Diagnostics } from "../../../app/queries/diagnostics.ts";
import { messageOf } from "../../../core/errors.ts";
import type { Layout } from "../hook/layout.ts";

export type DoctorStatus = "ok" | "warn" | "fail";

export interface DoctorResult {
  status: DoctorStatus;
  message: string;
  fix?: string;
}

export type NamedResult = DoctorResult & { check: string };

/** One repository, and what the service said of it. */
export interface DoctorInput {
  gitDir: string;
  layout: Layout;
  /** False where a server-wide hook passes it over, for want of a policy file. */
  isGuarded: boolean;
  facts?: Diagnostics;
  /** The hook's last words, if it ran and brought no facts. */
  failure?: string;
}

export interface DoctorCheck {
  name: string;
  /** Gives nothing when it does not apply, or when an earlier check reports what it lacks. */
  run(subject: DoctorInput): DoctorResult[] | Promise<DoctorResult[]>;
}

export const REINSTALL = 'Run "highwater install" again.';

export const ok = (message: string): DoctorResult[] => [{ status: "ok", message }];
export const warn = (message: string, fix: string): DoctorResult[] => [{ status: "warn", message, fix }];
export const fail = (message: string, fix?: string): DoctorResult[] => [{ status: "fail", message, fix }];

export function okUnless(problems: DoctorResult[], message: string): DoctorResult[] {
  return problems.length > 0 ? problems : ok(message);
}

export const WARN_MODE = warn("The mode is warn: findings are reported, not refused.", 'Set "mode: enforce".');

export function named(check: string, results: DoctorResult[]): NamedResult[] {
  return results.map((result) => ({ check, ...result }));
}

/** A check that cannot be made has failed. */
export async function attempt(check: string, run: () => Promise<NamedResult[]>): Promise<NamedResult[]> {
  try {
    return await run();
  } catch (error) {
    return named(check, fail(`Could not be checked: ${messageOf(error)}`));
  }
}
