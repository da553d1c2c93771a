import { UserError } from "../../core/errors.ts";
import { counted } from "../../core/format/text.ts";
import { printJson, printLines } from "../../infra/terminal.ts";
import type { DoctorStatus, NamedResult } from "./doctor/check.ts";
import type { GiteaTarget } from "./doctor/gitea/examine.ts";
import type { GitHubTarget } from "./doctor/github/examine.ts";
import { examine } from "./doctor/hook/examine.ts";
import { coverageOf } from "./hosts/coverage.ts";
import type { TargetOptions } from "./hosts/index.ts";

type DoctorOptions = TargetOptions & Partial<GitHubTarget & GiteaTarget> & { format: "text" | "json" };

interface Examined {
  path: string;
  host: string;
  checks: NamedResult[];
}

const NAME_WIDTH = 12;

function linesOf({ status, check, message, fix, details = [] }: NamedResult): string[] {
  const heading = `  ${status.padEnd(4)}  ${check.padEnd(NAME_WIDTH)}  `;
  return [heading + message, ...[...(fix ? [fix] : []), ...details].map((line) => " ".repeat(heading.length) + line)];
}

function worstOf(results: NamedResult[]): DoctorStatus {
  return (["fail", "warn"] as const).find((worst) => results.some(({ status }) => status === worst)) ?? "ok";
}

async function* onDisk(path: string | undefined, options: DoctorOptions): AsyncGenerator<Examined> {
  if (path === undefined)
    throw new UserError("Give the path of a bare repository, or --github OWNER/REPO, or --gitea OWNER/REPO.");
  if (options.branch !== undefined)
    throw new UserError("--branch goes with --github or --gitea. Leave it out for a path.");
  const covered = await coverageOf(path, options);
  if (covered.length === 0) throw new UserError(`${path} holds no repositories to check. Create one first.`);
  for (const repository of covered) {
    yield { path: repository.gitDir, host: repository.layout.host, checks: await examine(repository) };
  }
}

async function* onGitHub(github: string, path: string | undefined, options: DoctorOptions): AsyncGenerator<Examined> {
  if (path !== undefined || options.all || options.host || options.hooksDir) {
    throw new UserError("--github takes no path, --all, --host or --hooks-dir. Leave those out.");
  }
  const { examineGitHub } = await import("./doctor/github/examine.ts");
  const checks = await examineGitHub({ ...options, github, userToken: process.env.GITHUB_TOKEN?.trim() });
  yield { path: github, host: "github", checks };
}

async function* onGitea(gitea: string, path: string | undefined, options: DoctorOptions): AsyncGenerator<Examined> {
  if (path !== undefined || options.github || options.all || options.host || options.hooksDir) {
    throw new UserError("--gitea takes no path, --github, --all, --host or --hooks-dir. Leave those out.");
  }
  const { examineGitea } = await import("./doctor/gitea/examine.ts");
  yield { path: gitea, host: "gitea", checks: await examineGitea({ ...options, gitea }) };
}

function examineTarget(path: string | undefined, options: DoctorOptions): AsyncGenerator<Examined> {
  if (options.gitea !== undefined) return onGitea(options.gitea, path, options);
  return options.github === undefined ? onDisk(path, options) : onGitHub(options.github, path, options);
}

export async function doctor(given: string | undefined, options: DoctorOptions): Promise<number> {
  const repositories: (Examined & { status: DoctorStatus })[] = [];
  for await (const { path, host, checks } of examineTarget(given, options)) {
    repositories.push({ path, host, status: worstOf(checks), checks });
    if (options.format === "text") printLines([`${path} (${host})`, ...checks.flatMap(linesOf), ""]);
  }
  const all = repositories.flatMap(({ checks }) => checks);
  const count = (wanted: DoctorStatus): number => all.filter(({ status }) => status === wanted).length;
  if (options.format === "json") printJson({ status: worstOf(all), repositories });
  else printLines([`${counted(count("fail"), "failure")}, ${counted(count("warn"), "warning")}.`]);
  return count("fail") > 0 ? 1 : 0;
}
