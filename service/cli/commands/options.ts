import { InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../core/policy/duration.ts";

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

export function directoryOption(): Option {
  return new Option("-C, --directory <dir>", "the repository, bare or not").default(".");
}

export function formatOption(...formats: string[]): Option {
  return new Option("--format <format>", "how to print the result").choices(formats).default(formats[0]);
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
