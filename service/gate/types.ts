import type { Lack } from "../git/missing.ts";
import type { Repository } from "../git/repository.ts";
import type { Gaps } from "../history/file-reader.ts";
import type { Step } from "../history/step.ts";
import type { StepReader } from "../history/step-reader.ts";
import type { Ledgers } from "./ledgers.ts";

/** One branch of a push. `old` is only the client's claim. Either id is absent where the branch is. */
export interface Update {
  branch: string;
  old: string | undefined;
  tip: string | undefined;
}

export interface Push {
  updates: Update[];
  pusher: string | undefined;
  key?: string;
  /** The reason, when the whole push is declared a rollback. */
  declared: string | undefined;
  /** When it landed, for a push that is judged afterwards. */
  time?: number;
  /** Adds what the host knows of its commits, and git does not. */
  amend?(steps: Step[]): Promise<Step[]>;
}

/** What the host said of its repository. By the time it is read, other pushes may have landed. */
export interface HostView {
  defaultBranch: string;
  tips: Map<string, string>;
  /** For a branch, how long its ledger was before `tips` were read. This tells a stale view from a rewind. */
  knownLengths: Map<string, number>;
}

/** Everything that one request works with. */
export interface Visit {
  repository: Repository;
  ledgers: Ledgers;
  reader: StepReader;
  view: HostView;
  /** What to make of missing objects, when reading the history of `tip` from `base`. */
  gapsFor(base: string | undefined, tip: string): Gaps;
}

/** The host must send objects before the commits from `base` to `tip` can be read. */
export class NeedsObjects extends Error {
  constructor(
    readonly lack: Lack,
    readonly range?: { base: string | undefined; tip: string },
  ) {
    super(`objects are missing at or below ${range?.tip ?? lack.ancestry?.[0]}`);
  }
}

/** The host must read its tips again: what it sent is either stale, or shows that the branch was rewound. */
export class NeedsFreshTips extends Error {
  constructor(
    readonly branch: string,
    readonly length: number,
  ) {
    super(`${branch} keeps moving`);
  }
}

/** Past a limit. Unlike an outage, this never passes. */
export class OverLimit extends Error {}
