import { UserError } from "../errors.ts";
import { findPins, nearNames } from "../local/find-pins.ts";
import { withRepository } from "../local/local-repository.ts";
import { placeStandings } from "../local/placed-standings.ts";
import { explanation } from "../report/explain.ts";
import { standingOf } from "../rules/standing.ts";
import { printLines } from "./output.ts";
import { readHistory } from "./read-history.ts";

export interface ExplainOptions {
  directory: string;
  all?: boolean;
}

export async function explain(name: string, given: string | undefined, options: ExplainOptions): Promise<number> {
  if (name.trim() === "") throw new UserError("explain needs the name of an image, a file or a folder.");
  return withRepository(options.directory, async (local) => {
    const { revision, tip, ledger, policy } = await readHistory(local, given);
    const events = ledger.latestEvents();
    const found = findPins(events, name);
    if (found.length === 0) {
      const live = events.filter(({ deleted }) => !deleted).map(({ pin }) => pin);
      const near = nearNames(live, name);
      const hint = near.length > 0 ? `Did you mean ${near.join(", ")}?` : 'List them with "highwater pins".';
      throw new UserError(`No pin of ${revision} matches "${name}". ${hint}`);
    }
    const now = Date.now();
    const standings = found.map((event) => standingOf(ledger, policy, event, now));
    const blocks = (await placeStandings(local.repository, tip, standings)).map((standing) =>
      explanation(standing, { policy, selector: ledger.selectorFor(standing.event.pin.marker), now, all: options.all }),
    );
    printLines(blocks.flatMap((lines) => ["", ...lines]).slice(1));
    return 0;
  });
}
