import { once } from "node:events";
import { createInterface } from "node:readline";
import { UserError } from "../../core/errors.ts";
import { printable } from "../../core/format/text.ts";
import { type CompareOptions, withValueOrder } from "./compare-values.ts";

/** Prints the order of two values, or of each tab-separated pair on standard input. Returns the exit status. */
export async function compare(
  from: string | undefined,
  to: string | undefined,
  options: CompareOptions,
): Promise<number> {
  const given: [string, string] | undefined = from !== undefined && to !== undefined ? [from, to] : undefined;
  if (!given && (from !== undefined || process.stdin.isTTY)) {
    throw new UserError("compare needs two tags, OLD and NEW, or tab-separated pairs on standard input");
  }
  await withValueOrder(options, async (orderOf) => {
    for await (const pair of given ? [given] : pairsOnInput()) await print(await orderOf(...pair));
  });
  return 0;
}

async function* pairsOnInput(): AsyncGenerator<[string, string]> {
  let number = 0;
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })) {
    number += 1;
    if (line.trim() === "" && !line.includes("\t")) continue;
    const [older, newer, ...extra] = line.split("\t").map((field) => field.trim());
    if (older === undefined || newer === undefined || extra.some((field) => field !== "")) {
      const found = printable(line.slice(0, 80).replaceAll("\t", "<tab>"));
      throw new UserError(
        `line ${number} of standard input must be two tags with one tab between them; found "${found}"`,
      );
    }
    yield [older, newer];
  }
}

async function print(answer: string): Promise<void> {
  if (!process.stdout.write(`${answer}\n`)) await once(process.stdout, "drain");
}
