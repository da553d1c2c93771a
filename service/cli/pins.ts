import { withRepository } from "../local/local-repository.ts";
import { placeStandings } from "../local/placed-standings.ts";
import { pinRecord, pinsReport } from "../report/pins.ts";
import { standings } from "../rules/standing.ts";
import { printJson, printLines } from "./output.ts";
import { readHistory } from "./read-history.ts";

export interface PinsOptions {
  directory: string;
  format: "text" | "json";
}

export function pins(given: string | undefined, options: PinsOptions): Promise<number> {
  return withRepository(options.directory, async (local) => {
    const { revision, tip, ledger, policy } = await readHistory(local, given);
    const placed = await placeStandings(local.repository, tip, standings(ledger, policy, Date.now()));
    const records = placed.map(pinRecord);
    if (options.format === "json") printJson(records);
    else printLines(pinsReport(revision, records));
    return 0;
  });
}
