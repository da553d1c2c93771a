import { hashesIn } from "../../core/evidence/hashes.ts";
import type { Evidence, Lookup, Provenance } from "../../core/evidence/types.ts";
import { addressOf, type Ledger, type PinEvent } from "../../core/ledger/ledger.ts";
import { workOutState } from "../../core/pin-state/pin-state.ts";
import { setsValue, valueChangeOf } from "../../core/pin-state/value-change.ts";
import { weigh } from "../../core/pin-state/weigh.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { pinValue } from "../../core/pins/value.ts";
import { isJudged } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { takingTurns } from "../../infra/turns.ts";
import { RegistryQuestions } from "./ask-registries.ts";
import { askSources } from "./ask-sources.ts";
import type { OwnCommits } from "./own-source.ts";
import type { Question } from "./question.ts";
import type { RepoEvidence } from "./repo-evidence.ts";

export interface GatherOptions {
  own?: OwnCommits;
  /** When to stop waiting for answers, in milliseconds since 1970. By default, each has its own time limit. */
  until?: number;
  /** Whatever this process has fetched or been told is new enough, as for a local command. */
  fetchesOnce?: boolean;
}

/** Asks sources and registries about these events, which follow on `ledger` or are part of it. It never fails for them. */
export async function gatherEvidence(
  repository: RepoEvidence,
  { ledger, policy }: { ledger: Ledger; policy: Policy },
  events: PinEvent[],
  { own, until, fetchesOnce }: GatherOptions,
): Promise<Evidence> {
  const since = fetchesOnce ? 0 : performance.now();
  const timeUp = new AbortController();
  const registries = new RegistryQuestions(repository, ledger, timeUp.signal, !fetchesOnce);
  const questions = new Map<string, Question>();
  for (const event of events) {
    const pins = [event.pin, ...(event.previous ? [event.previous.pin] : [])];
    const isOpen = (pin: PlacedPin): boolean => hashesIn(pin.tag).length > 0 || registries.nameOf(pin) !== undefined;
    if (!setsValue(event) || event.restored || !pins.some(isOpen) || !isJudged(policy, event.pin)) continue;
    questions.set(keyOf(event), { change: valueChangeOf(policy, event), pins, lookup: { gone: [], gaps: [] } });
  }
  if (questions.size === 0) return { provenance: repository.provenance(policy), lookupFor: () => undefined };

  const timer = until === undefined ? undefined : setTimeout(() => timeUp.abort(), until - Date.now());
  try {
    const all = [...questions.values()];
    const request = { own, since, signal: timeUp.signal, isUrgent: until !== undefined && !fetchesOnce };
    const inRegistry = all.filter(({ pins }) => pins.some((pin) => registries.nameOf(pin)));
    // A slow registry must not use up a source's time, so only revisions wait for it.
    await Promise.all([
      ...inRegistry.flatMap((it) => [registries.askPresence(it), registries.askCurrent(it), registries.askDetails(it)]),
      askSources(repository, all, request),
    ]);
    await Promise.all(inRegistry.map((it) => registries.askRevisionsOfUnknownHashes(it)));
    const labelled = inRegistry.filter(({ pins }) => pins.some((pin) => repository.images.get(pin)?.revision));
    await askSources(repository, labelled, request);
    const provenance = repository.provenance(policy);
    const above: PinEvent[][] = [];
    for (const question of inRegistry) above.push(await valuesAbove(question, ledger, provenance));
    await Promise.all(inRegistry.map((it, index) => registries.askFloors(it, above[index] ?? [])));
    return { provenance, lookupFor: (event): Lookup | undefined => questions.get(keyOf(event))?.lookup };
  } finally {
    clearTimeout(timer);
  }
}

/** The judge makes its own events from the same steps. */
function keyOf({ pin, previous, deleted }: PinEvent): string {
  return `${addressOf(pin)}\0${deleted ? "\0" : pinValue(pin)}\0${previous ? pinValue(previous.pin) : "\0"}`;
}

/** The events that set the past values above a new one. Those of the same push are left out. */
async function valuesAbove({ change, lookup }: Question, ledger: Ledger, provenance: Provenance): Promise<PinEvent[]> {
  const { policy, event } = change;
  let landed = event.previous;
  // Working out a state for an event that will be thrown away would cost the judge the cached one.
  while (landed && landed.entry.position > ledger.length) landed = landed.takesOver ?? landed.previous;
  if (!landed) return [];
  const { floors } = await takingTurns(workOutState(policy, landed, provenance));
  return floors.allAbove(weigh(valueChangeOf(policy, event, provenance), floors, lookup));
}
