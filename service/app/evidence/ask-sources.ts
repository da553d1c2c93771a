import { hashesIn } from "../../core/evidence/hashes.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { sourceLabel, sourceUrlsFor } from "../../core/policy/sources.ts";
import { endsInTime } from "../../infra/abort.ts";
import type { Source } from "../../infra/sources/source.ts";
import { commitNamedBy } from "./known-values.ts";
import type { OwnCommits } from "./own-source.ts";
import { noteGap, type Question } from "./question.ts";
import type { RepoEvidence } from "./repo-evidence.ts";

/** A fetch that has run this long will hardly end within a push's deadline. */
const STALLED_MS = 10_000;

export interface SourceRequest {
  own: OwnCommits | undefined;
  /** A fetch that began at this `performance.now()` or later is new enough. */
  since: number;
  /** Absent where nobody waits. */
  signal: AbortSignal | undefined;
}

/** Reads the repositories that these changes' values may name commits of. */
export async function askSources(evidence: RepoEvidence, all: Question[], request: SourceRequest): Promise<void> {
  const hashesOf = (pin: PlacedPin): string[] => [
    ...hashesIn(pin.tag),
    ...hashesIn(evidence.images.get(pin)?.revision ?? ""),
  ];
  const questions = all.filter(
    ({ change, pins }) => change.settings.order !== "none" && pins.some((pin) => hashesOf(pin).length > 0),
  );
  if (questions.length === 0) return;
  // A commit that is not yet known to be on the default branch may have been merged since.
  const openHashes = ({ change, pins }: Question, needsDefault = true): string[] =>
    pins.flatMap((pin) => {
      const commit = commitNamedBy(hashesOf(pin), evidence.commitSetsFor(change.policy, pin), "find");
      return commit && (commit.isOnDefault || !needsDefault) ? [] : hashesOf(pin);
    });
  const { own, signal } = request;
  const inTime = async (work: Promise<unknown>): Promise<boolean> =>
    signal ? endsInTime(work, signal) : work.then(() => true);
  const named = (question: Question): [string, Source | undefined][] =>
    sourceUrlsFor(question.change.policy, question.change.to).map((url) => [url, evidence.outside.sources.open(url)]);

  const loading = Promise.all(questions.flatMap(named).map(([, source]) => source?.load()));
  await inTime(loading);
  const wanted = [...new Set(questions.flatMap((it) => openHashes(it)))];
  if (wanted.length === 0) return;
  const ownRead = own ? inTime(evidence.own.read(own, wanted)) : Promise.resolve(true);
  // Once it is in memory, reading on is quick, and may spare a fetch.
  if (!evidence.own.graph.isEmpty) await ownRead;

  const failures = new Map<Source, Promise<string | undefined>>();
  const failureOf = (source: Source): Promise<string | undefined> => {
    const isStalled = signal && performance.now() - (source.busySince ?? Number.POSITIVE_INFINITY) > STALLED_MS;
    const refreshed = async (): Promise<string | undefined> =>
      !isStalled && (await inTime(source.refresh(request.since))) ? source.last?.failure : "it did not answer in time";
    failures.set(source, failures.get(source) ?? refreshed());
    return failures.get(source) ?? Promise.resolve(undefined);
  };
  const open = questions.filter((it) => openHashes(it).length > 0);
  const [isOwnRead] = await Promise.all([
    ownRead,
    ...open.flatMap(named).map(([, source]) => source && failureOf(source)),
  ]);

  const unknown = open.filter((it) => openHashes(it, false).length > 0);
  if (isOwnRead && evidence.own.isPartial)
    await own?.askForMore?.([...new Set(unknown.flatMap((it) => openHashes(it, false)))]);
  for (const question of open.filter((it) => openHashes(it).length > 0)) {
    if (!isOwnRead) noteGap(question, "This repository's history", "it is still being read");
    for (const [url, source] of named(question)) {
      const cause = source ? await failureOf(source) : "--allow-source does not allow it";
      if (cause) noteGap(question, `The source ${sourceLabel(url)}`, cause);
    }
  }
}
