import type { Status } from "../doctor/check.ts";
import { examine, type Outcome } from "../doctor/examine.ts";
import { UserError } from "../errors.ts";
import { coverageOf } from "../install/coverage.ts";
import type { TargetOptions } from "../install/hosts/index.ts";
import { counted } from "../report/counted.ts";
import { printJson, printLines } from "./output.ts";

const NAME_WIDTH = 12;

function linesOf({ status, check, message, fix }: Outcome): string[] {
  const heading = `  ${status.padEnd(4)}  ${check.padEnd(NAME_WIDTH)}  `;
  return [heading + message, ...(fix ? [" ".repeat(heading.length) + fix] : [])];
}

function worstOf(outcomes: Outcome[]): Status {
  return (["fail", "warn"] as const).find((worst) => outcomes.some(({ status }) => status === worst)) ?? "ok";
}

export async function doctor(path: string, options: TargetOptions & { format: "text" | "json" }): Promise<number> {
  const covered = await coverageOf(path, options);
  if (covered.length === 0) throw new UserError(`${path} holds no repositories to check. Create one first.`);
  const repositories: { path: string; host: string; status: Status; checks: Outcome[] }[] = [];
  for (const repository of covered) {
    const { gitDir, layout } = repository;
    const checks = await examine(repository);
    repositories.push({ path: gitDir, host: layout.host, status: worstOf(checks), checks });
    if (options.format === "text") printLines([`${gitDir} (${layout.host})`, ...checks.flatMap(linesOf), ""]);
  }
  const all = repositories.flatMap(({ checks }) => checks);
  const count = (wanted: Status): number => all.filter(({ status }) => status === wanted).length;
  if (options.format === "json") printJson({ status: worstOf(all), repositories });
  else printLines([`${counted(count("fail"), "failure")}, ${counted(count("warn"), "warning")}.`]);
  return count("fail") > 0 ? 1 : 0;
}
