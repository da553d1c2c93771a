import type { Ledger } from "../../core/ledger/ledger.ts";
import { changesValue } from "../../core/pin-state/value-change.ts";
import type { Writer } from "../../core/policy/types.ts";
import { isAutomation } from "../../core/policy/writers.ts";
import { defaultPolicy } from "../../core/policy-file/schema.ts";

export interface Author {
  writer: Writer;
  commits: number;
  /** Commits that changed versions, and added, moved or deleted no pin. */
  updates: number;
  /** The time of the last of those. */
  last: number;
}

export interface Authors {
  /** The default policy already recognises them as automation. */
  known: Author[];
  /** They behave like automation, and are named like it. */
  likely: Author[];
  /** They behave like automation, but may be people who only release. */
  possible: Author[];
}

const MIN_UPDATES = 5;
const MIN_SHARE = 0.95;
const MACHINE_NAME =
  /automat|deploy|release|pipeline|updater|jenkins|circleci|travis|teamcity|buildkite|tekton|robot|\b(actions?|builder|cd|drone|keel|runner|service|svc)\b/i;

/** The authors who changed versions, the busiest first. */
export function classifyAuthors(ledger: Ledger): Authors {
  const authors = new Map<string, Author>();
  for (let entry = ledger.last; entry; entry = entry.previous) {
    const { writer, time } = entry.step;
    const key = `${writer.name}\0${writer.email.toLowerCase()}`;
    const author = authors.get(key) ?? { writer, commits: 0, updates: 0, last: 0 };
    authors.set(key, author);
    author.commits++;
    if (entry.events.length === 0 || !entry.events.every(changesValue)) continue;
    author.updates++;
    author.last = Math.max(author.last, time);
  }
  const result: Authors = { known: [], likely: [], possible: [] };
  for (const author of [...authors.values()].sort((a, b) => b.updates - a.updates)) {
    const { writer, commits, updates } = author;
    if (updates > 0 && isAutomation(defaultPolicy, writer)) result.known.push(author);
    else if (updates >= MIN_UPDATES && updates >= commits * MIN_SHARE) {
      result[MACHINE_NAME.test(writer.name.replaceAll("_", "-")) ? "likely" : "possible"].push(author);
    }
  }
  return result;
}
