import { once } from "node:events";
import { createInterface } from "node:readline";
import { UserError } from "../../core/errors.ts";
import { hashesIn } from "../../core/evidence/hashes.ts";
import { printable } from "../../core/format/text.ts";
import { compareTags } from "../../core/tags/auto.ts";
import type { CompareOptions } from "./compare-values.ts";

/** Prints the order of two values, or of each tab-separated pair on standard input. Returns the exit status. */
export async function compare(
  from: string | undefined,
  to: string | undefined,
  options: CompareOptions = { directory: "." },
): Promise<number> {
  const given: [string, string] | undefined = from !== undefined && to !== undefined ? [from, to] : undefined;
  if (!given && (from !== undefined || process.stdin.isTTY)) {
    throw new UserError("compare needs two tags, OLD and NEW, or tab-separated pairs on standard input");
  }
  const pairs = given ? [given].values() : pairsOnInput();
  for await (const first of pairs) {
    if (!mayHaveEvidence(first, options)) {
      await print(compareTags(...first));
      continue;
    }
    // It takes four times as long to load as all the rest.
    const { withValueOrder } = await import("./compare-values.ts");
    await withValueOrder(options, async (orderOf) => {
      await print(await orderOf(...first));
      for await (const pair of pairs) await print(await orderOf(...pair));
    });
  }
  return 0;
}

function mayHaveEvidence(pair: string[], { allowRegistry }: CompareOptions): boolean {
  return allowRegistry !== undefined || pair.every((value) => value.includes(":") || hashesIn(value).length > 0);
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
