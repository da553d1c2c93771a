import { hashesIn } from "../../core/evidence/hashes.ts";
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
  signal: AbortSignal;
  /** Someone waits, for seconds only. */
  isUrgent: boolean;
}

/** Reads the repositories that these changes' values may name commits of. */
export async function askSources(evidence: RepoEvidence, all: Question[], request: SourceRequest): Promise<void> {
  const { own, signal, since, isUrgent } = request;
  const openOf = (questions: Question[]): Question[] => questions.filter((it) => openHashes(evidence, it).length > 0);
  const hashesOf = (questions: Question[]): string[] => [
    ...new Set(questions.flatMap((it) => openHashes(evidence, it))),
  ];
  const namedBy = ({ change: { policy, to } }: Question): { url: string; source: Source | undefined }[] =>
    sourceUrlsFor(policy, to).map((url) => ({ url, source: evidence.outside.sources.open(url) }));
  const sourcesOf = (questions: Question[]): Source[] => [
    ...new Set(questions.flatMap(namedBy).flatMap(({ source }) => source ?? [])),
  ];

  let open = openOf(all.filter(({ change }) => change.settings.order !== "none"));
  if (open.length === 0) return;
  // With time to spare, the named sources go first. They may leave nothing to look for in the repository itself.
  const first = sourcesOf(open).map((source) => (isUrgent ? source.load() : source.refresh(since)));
  await endsInTime(Promise.all(first), signal);
  open = openOf(open);
  if (open.length === 0) return;
  const ownRead = endsInTime(own ? evidence.own.read(own, hashesOf(open)) : Promise.resolve(), signal);
  // Once it is in memory, reading on is quick, and may spare a fetch.
  if (!evidence.own.graph.isEmpty && (await ownRead)) open = openOf(open);
  const failures = new Map<Source, string | undefined>();
  const fetches = sourcesOf(open).map(async (source) => failures.set(source, await refresh(source, request)));
  const [isOwnRead] = await Promise.all([ownRead, ...fetches]);

  open = openOf(open);
  if (isOwnRead && evidence.own.isPartial) await own?.askForMore?.(hashesOf(open));
  for (const question of open) {
    if (!isOwnRead) noteGap(question, "This repository's history", "it is still being read");
    for (const { url, source } of namedBy(question)) {
      const cause = source ? failures.get(source) : "--allow-source does not allow it";
      if (cause) noteGap(question, `The source ${sourceLabel(url)}`, cause);
    }
  }
}

/** A commit that is known only on another branch counts as open, since it may have been merged. */
function openHashes(evidence: RepoEvidence, { change, pins }: Question): string[] {
  return pins.flatMap((pin) => {
    const hashes = [...hashesIn(pin.tag), ...hashesIn(evidence.images.get(pin)?.revision ?? "")];
    if (hashes.length === 0) return [];
    return commitNamedBy(hashes, evidence.commitSetsFor(change.policy, pin), "find")?.isOnDefault ? [] : hashes;
  });
}

/** Returns why the source could not be read, if it could not. */
async function refresh(source: Source, { since, signal, isUrgent }: SourceRequest): Promise<string | undefined> {
  const isStalled = isUrgent && performance.now() - (source.busySince ?? Number.POSITIVE_INFINITY) > STALLED_MS;
  return !isStalled && (await endsInTime(source.refresh(since), signal))
    ? source.last?.failure
    : "it did not answer in time";
}
