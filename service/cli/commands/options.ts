import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_URL } from "../../core/limits.ts";
import { parseDuration } from "../../core/policy/duration.ts";
import { globProblem } from "../../core/policy/glob-syntax.ts";

/** An option that can also be set as `HIGHWATER_` and its name. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`HIGHWATER_${option.name().replaceAll("-", "_").toUpperCase()}`);
}

export function durationArgument(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds && Number.isFinite(milliseconds)) return milliseconds;
  throw new InvalidArgumentError("Give a duration such as 4s, 10m or 30d.");
}

export function byteSize(text: string): number {
  const [, digits, unit = ""] = /^(\d+) *(?:([KMG])(?:i?B)?|B)?$/i.exec(text) ?? [];
  if (!Number(digits)) throw new InvalidArgumentError("Give a size such as 500MiB or 2GiB.");
  return Number(digits) * 1024 ** ["", "K", "M", "G"].indexOf(unit.toUpperCase());
}

export function positiveCount(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** One value may hold several globs, as a variable must. A comma within braces is part of its glob. */
function globList(check: (glob: string) => string | undefined): (text: string, earlier?: string[]) => string[] {
  return (text, earlier = []) => {
    const globs = (text.match(/(?:\{[^}\n]*\}|[^,\n])+/g) ?? []).map((it) => it.trim()).filter(Boolean);
    const problem = globs.map(check).find(Boolean);
    if (problem) throw new InvalidArgumentError(problem);
    return [...earlier, ...globs];
  };
}

function registryGlobProblem(glob: string): string | undefined {
  const isHost = !/[\s/@]/.test(glob) && !globProblem(glob, "author");
  return isHost
    ? undefined
    : "Give HOST or HOST:PORT, such as ghcr.io or *.example.com:5000, with commas between several.";
}

function sourceGlobProblem(glob: string): string | undefined {
  const isPlace = /^!?(?:[/*]|[^\s/]+:)/.test(glob) && !/\s\w+:\/\//.test(glob) && !globProblem(glob, "branch");
  return isPlace
    ? undefined
    : "Give a URL or an absolute path, such as https://git.example.com/acme/*, with commas between several.";
}

export const sourceGlobs = globList(sourceGlobProblem);
export const registryGlobs = globList(registryGlobProblem);

/** What a command may contact. By default, nothing. */
export function withEvidenceOptions(command: Command, scope = ""): Command {
  return command
    .addOption(
      setting(
        "--allow-source <glob>",
        `${scope}URLs or paths of source repositories that may be read; repeatable`,
      ).argParser(sourceGlobs),
    )
    .addOption(
      setting("--allow-registry <glob>", `${scope}HOST[:PORT] of registries that may be asked; repeatable`).argParser(
        registryGlobs,
      ),
    );
}

export function basePolicyOption(scope = ""): Option {
  return setting("--base-policy <file>", `${scope}a policy that lies under every repository's own`);
}

export function directoryOption(): Option {
  return new Option("-C, --directory <dir>", "the repository, bare or not").default(".");
}

export function formatOption(...formats: string[]): Option {
  return new Option("--format <format>", "how to print the result").choices(formats).default(formats[0]);
}

/** For a command that changes something through the service. `whose` names the roles that may. */
export function withActingOptions(command: Command, whose: string): Command {
  return command
    .addOption(formatOption("text", "json"))
    .addOption(setting("--url <url>", `the service (default: ${DEFAULT_URL})`).argParser(httpUrl))
    .addOption(setting("--token <token>", `${whose} token; better set as the variable`))
    .addOption(setting("--data <dir>", "the service's data folder, to mint a token"))
    .addOption(setting("--secret-file <file>", "the service's secret, to mint a token"));
}

/** Makes a command's result the exit status. Commands load their code only when they run, which keeps start-up quick. */
export function exitWith<A extends unknown[]>(run: (...args: A) => Promise<number>): (...args: A) => Promise<void> {
  return async (...args) => {
    process.exitCode = await run(...args);
  };
}

export function httpUrl(text: string): string {
  if (/^https?:\/\/\S+$/.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError("Give a URL that starts with http:// or https://.");
}
