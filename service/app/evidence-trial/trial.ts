import { Ledger } from "../../core/ledger/ledger.ts";
import { judgedPins } from "../../core/pin-state/status.ts";
import type { Policy } from "../../core/policy/types.ts";
import type { Database } from "../../infra/store/database.ts";
import type { Outside } from "../evidence/outside.ts";
import { storedState } from "../gate/repo-state.ts";
import type { Repositories } from "../history/repositories.ts";
import { EVIDENCE_TRIAL_MS, type EvidenceTrial } from "./report.ts";
import { tryRegistries } from "./try-registries.ts";
import { trySources } from "./try-sources.ts";

/** Tries the sources and registries of the pins at a ledger's tip. */
export async function tryEvidence(outside: Outside, ledger: Ledger, policy: Policy): Promise<EvidenceTrial> {
  const signal = AbortSignal.timeout(EVIDENCE_TRIAL_MS);
  const pins = judgedPins(ledger, policy);
  const [sources, registries] = await Promise.all([
    trySources(outside, { ledger, policy }, pins, signal),
    tryRegistries(outside.registries, { ledger, policy }, pins, signal),
  ]);
  return { ...sources, registries };
}

/** Makes that trial for a repository's default branch. Requests for a trial that is under way share it. */
export class EvidenceTrials {
  private readonly running = new Map<string, Promise<EvidenceTrial>>();

  constructor(
    private readonly database: Database,
    private readonly repositories: Repositories,
  ) {}

  run(repository: string): Promise<EvidenceTrial> {
    const trial =
      this.running.get(repository) ?? this.attempt(repository).finally(() => this.running.delete(repository));
    this.running.set(repository, trial);
    return trial;
  }

  private attempt(repository: string): Promise<EvidenceTrial> {
    return this.repositories.use(repository, async (handle) => {
      const { policy, policyBranch } = await storedState(this.database, handle);
      return tryEvidence(handle.evidence.outside, (await handle.ledgers.get(policyBranch)) ?? new Ledger(), policy);
    });
  }
}
