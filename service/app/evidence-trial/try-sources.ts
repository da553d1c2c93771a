import { hashesIn, isSurelyHashed } from "../../core/evidence/hashes.ts";
import { referenceOf, registryNameOf } from "../../core/evidence/reference.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { isLatest, pinValue } from "../../core/pins/value.ts";
import { settingsFor } from "../../core/policy/settings.ts";
import { fixedSourceUrls, sourceUrlsFor, takesName } from "../../core/policy/sources.ts";
import type { Policy } from "../../core/policy/types.ts";
import { endsInTime } from "../../infra/abort.ts";
import type { Sources } from "../../infra/sources/sources.ts";
import type { Outside } from "../evidence/outside.ts";
import type { EvidenceTrial, SourceTrial } from "./report.ts";
import { MOST_ASKED } from "./try-registries.ts";

interface Subject {
  ledger: Ledger;
  policy: Policy;
}

interface NamingPin {
  pin: PlacedPin;
  hashes: string[];
  urls: string[];
}

/** Each pin's hashes: those in its tag, or else its image's revision, where a source is named for it. */
function withHashes(
  { registries }: Outside,
  { ledger, policy }: Subject,
  pins: PlacedPin[],
  signal: AbortSignal,
): Promise<NamingPin[]> {
  let asked = 0;
  const hashesOf = async (pin: PlacedPin, urls: string[]): Promise<string[]> => {
    const [name, reference] = [registryNameOf(pin, ledger), referenceOf(pin)];
    const mayBeLabelled = urls.length > 0 && !isSurelyHashed(pin.tag) && (pin.digest || !isLatest(pin.tag));
    if (!mayBeLabelled || !name || !reference || !registries.allows(name) || asked++ >= MOST_ASKED) {
      return hashesIn(pin.tag);
    }
    const answer = await registries.details(name, reference, { signal });
    return [...hashesIn(pin.tag), ...hashesIn((answer.outcome === "present" && answer.value.revision) || "")];
  };
  return Promise.all(
    pins.map(async (pin) => {
      const urls = sourceUrlsFor(policy, pin);
      return { pin, urls, hashes: await hashesOf(pin, urls) };
    }),
  );
}

async function fetchSource(
  sources: Sources,
  url: string,
  signal: AbortSignal,
): Promise<Pick<SourceTrial, "outcome" | "cause">> {
  const source = sources.open(url);
  if (!source) return { outcome: "not-allowed" };
  if (!(await endsInTime(source.refresh(performance.now()), signal)) || !source.last) return { outcome: "slow" };
  return source.last.failure ? { outcome: "failed", cause: source.last.failure } : { outcome: "ok" };
}

/** The entries whose `{name}` none of these pins fills in. */
function unusedTemplates(policy: Policy, pins: NamingPin[]): string[] {
  const unused = policy.sources.filter((entry) => {
    const alone = { ...policy, sources: [entry] };
    return takesName(entry) && !pins.some(({ pin }) => sourceUrlsFor(alone, pin).length > 0);
  });
  return [...new Set(unused.map(({ repository }) => repository))];
}

/** Fetches each source that the policy names, and looks for the pins' hashes in it. */
export async function trySources(
  outside: Outside,
  subject: Subject,
  all: PlacedPin[],
  signal: AbortSignal,
): Promise<Pick<EvidenceTrial, "sources" | "unplaced">> {
  const { sources } = outside;
  const ordered = all.filter(({ file, image }) => settingsFor(subject.policy, file, image).order !== "none");
  const pins = (await withHashes(outside, subject, ordered, signal)).filter(({ hashes }) => hashes.length > 0);
  const fixed = fixedSourceUrls(subject.policy);
  const has = (url: string, { hashes }: NamingPin): boolean =>
    hashes.some((hash) => sources.open(url)?.graph.find(hash).length);
  const distinct = (some: NamingPin[]): number => new Set(some.map(({ hashes }) => hashes.join())).size;
  const trials = await Promise.all(
    [...new Set([...fixed, ...pins.flatMap(({ urls }) => urls)])].map(async (url): Promise<SourceTrial> => {
      const fetched = await fetchSource(sources, url, signal);
      const named = pins.filter(({ urls }) => urls.includes(url));
      return { url, ...fetched, hashes: distinct(named), found: distinct(named.filter((pin) => has(url, pin))) };
    }),
  );
  const answered = new Set(trials.filter(({ outcome }) => outcome === "ok").map(({ url }) => url));
  const unused = unusedTemplates(subject.policy, pins);
  return {
    sources: [...trials, ...unused.map((url): SourceTrial => ({ url, outcome: "unused", hashes: 0, found: 0 }))],
    unplaced: pins
      .filter((it) => it.urls.every((url) => answered.has(url) && !has(url, it)))
      .map(({ pin, hashes }) => ({
        place: [`${pin.file}:${pin.line}`, pin.image, pinValue(pin)].filter(Boolean).join("  "),
        hashes,
      })),
  };
}
