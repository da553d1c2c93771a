import { messageOf } from "../errors.ts";
import type { Facts } from "../hook/facts.ts";
import type { Layout } from "../install/layout.ts";

export type Status = "ok" | "warn" | "fail";

export interface Result {
  status: Status;
  message: string;
  fix?: string;
}

export type Outcome = Result & { check: string };

/** One repository, and what the service said of it. */
export interface Subject {
  gitDir: string;
  layout: Layout;
  /** False where a server-wide hook passes it over, for want of a policy file. */
  isGuarded: boolean;
  facts?: Facts;
  /** The hook's last words, if it ran and brought no facts. */
  failure?: string;
}

export interface Check {
  name: string;
  /** Gives nothing when it does not apply, or when an earlier check reports what it lacks. */
  run(subject: Subject): Result[] | Promise<Result[]>;
}

export const REINSTALL = 'Run "highwater install" again.';

export const ok = (message: string): Result[] => [{ status: "ok", message }];
export const warn = (message: string, fix: string): Result[] => [{ status: "warn", message, fix }];
export const fail = (message: string, fix?: string): Result[] => [{ status: "fail", message, fix }];

export function okUnless(problems: Result[], message: string): Result[] {
  return problems.length > 0 ? problems : ok(message);
}

export const WARN_MODE = warn("The mode is warn: findings are reported, not refused.", 'Set "mode: enforce".');

export function named(check: string, results: Result[]): Outcome[] {
  return results.map((result) => ({ check, ...result }));
}

/** A check that cannot be made has failed. */
export async function attempt(check: string, run: () => Promise<Outcome[]>): Promise<Outcome[]> {
  try {
    return await run();
  } catch (error) {
    return named(check, fail(`Could not be checked: ${messageOf(error)}`));
  }
}
