import type { Answer } from "../../core/evidence/answer.ts";
import { hashesIn, isSurelyHashed } from "../../core/evidence/hashes.ts";
import { isNewDigest } from "../../core/evidence/order.ts";
import { referenceOf, registryNameOf, registryTagOf } from "../../core/evidence/reference.ts";
import type { Ledger, PinEvent } from "../../core/ledger/ledger.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { isLatest, pinValue } from "../../core/pins/value.ts";
import { sourceUrlsFor } from "../../core/policy/sources.ts";
import { isOrdered } from "../../core/tags/order.ts";
import { registryHostOf } from "../../infra/registry/names.ts";
import { commitNamedBy } from "./known-values.ts";
import { noteGap, type Question } from "./question.ts";
import type { RepoEvidence } from "./repo-evidence.ts";

/** A value that is below more past values than this is stale, whichever of them are gone. */
const MAX_ASKED_FLOORS = 20;

/** Asks the allowed registries about the changes of one judgement. */
export class RegistryQuestions {
  constructor(
    private readonly evidence: RepoEvidence,
    private readonly ledger: Ledger,
    private readonly signal: AbortSignal,
    /** False for a local command, whose cache is its own and new. */
    private readonly isLive: boolean,
  ) {}

  /** A pin's name in its registry, if the operator allows that registry. */
  nameOf(pin: PlacedPin): string | undefined {
    const { registries } = this.evidence.outside;
    const name = registries.allowsAny ? registryNameOf(pin, this.ledger) : undefined;
    return name !== undefined && registries.allows(name) ? name : undefined;
  }

  /** Whether the new value exists. */
  async askPresence(question: Question): Promise<void> {
    const { from, to, settings } = question.change;
    if (settings.missing === "off" && settings.withdrawn === "refuse") return;
    const answer = await this.digestOf(question, to, referenceOf(to), { witness: from });
    if (answer && answer.outcome !== "unknown") question.lookup.isPresent = answer.outcome === "present";
  }

  /** Which of two digests the tag has. A cached answer could call the newest one stale. */
  async askCurrent(question: Question): Promise<void> {
    const { from, to, settings } = question.change;
    if (!from || settings.order === "none" || !isNewDigest(from, to)) return;
    const answer = await this.digestOf(question, to, registryTagOf(to), { witness: to, isFresh: true });
    if (answer?.outcome === "present") question.lookup.current = answer.value;
  }

  /** The commits and times that the images name. That takes GETs, so it is asked only where it can matter. */
  async askDetails(question: Question): Promise<void> {
    const { policy, from, to, settings, order } = question.change;
    if (!from || settings.order === "none") return;
    const hasOrder = isOrdered(order.compare(from.tag, to.tag));
    if (hasOrder && settings.order !== "source" && sourceUrlsFor(policy, to).length === 0) return;
    const wantsTime = settings.order === "built" && !hasOrder;
    await this.readDetails(
      question,
      question.pins.filter(({ tag }) => wantsTime || !isSurelyHashed(tag)),
    );
  }

  /** A hash that the named sources lack may be of the image's content, as Skaffold's are. */
  async askRevisionsOfUnknownHashes(question: Question): Promise<void> {
    const { policy, from, to, settings } = question.change;
    if (!from || settings.order === "none" || sourceUrlsFor(policy, to).length === 0) return;
    const { images } = this.evidence;
    const isUnknown = (pin: PlacedPin): boolean =>
      isSurelyHashed(pin.tag) &&
      !images.get(pin) &&
      !commitNamedBy(hashesIn(pin.tag), this.evidence.commitSetsFor(policy, pin), "find");
    if (question.lookup.gaps.length === 0) await this.readDetails(question, question.pins.filter(isUnknown));
  }

  /** Which of the past values above the new one are gone. */
  async askFloors(question: Question, above: PinEvent[]): Promise<void> {
    const { to, settings } = question.change;
    const asked = above.slice(-MAX_ASKED_FLOORS);
    // Under `withdrawn: refuse`, the answer only words a refusal, unless the value never had an image.
    const isNeeded = settings.withdrawn === "allow" || asked.some(({ evidence }) => evidence?.isMissing);
    const told = isNeeded ? question : { ...question, lookup: { gone: [], gaps: [] } };
    const ask = async ({ pin }: PinEvent): Promise<void> => {
      // A floor that landed a moment ago may have been published since, or withdrawn.
      const answer = await this.digestOf(told, pin, referenceOf(pin), { witness: to, isFresh: true });
      if (answer?.outcome === "absent") question.lookup.gone.push(pinValue(pin));
    };
    await Promise.all(asked.map(ask));
  }

  private async readDetails(question: Question, pins: PlacedPin[]): Promise<void> {
    const read = async (pin: PlacedPin): Promise<void> => {
      const [name, reference] = [this.nameOf(pin), referenceOf(pin)];
      // What `latest` is now says nothing of what it was.
      if (!name || !reference || (isLatest(pin.tag) && !pin.digest)) return;
      const answer = await this.evidence.outside.registries.details(name, reference, { signal: this.signal });
      if (answer.outcome === "present") this.evidence.images.set(pin, answer.value);
      this.note(question, name, answer);
    };
    await Promise.all(pins.map(read));
  }

  private async digestOf(
    question: Question,
    pin: PlacedPin,
    reference: string | undefined,
    { witness, isFresh }: { witness: PlacedPin | undefined; isFresh?: boolean },
  ): Promise<Answer<string> | undefined> {
    const name = this.nameOf(pin);
    if (!name || !reference) return undefined;
    const other = witness && this.nameOf(witness) === name ? referenceOf(witness) : undefined;
    const options = { signal: this.signal, witness: other, isFresh: isFresh && this.isLive };
    return this.note(question, name, await this.evidence.outside.registries.digest(name, reference, options));
  }

  private note<T>(question: Question, name: string, answer: Answer<T>): Answer<T> {
    const host = registryHostOf(name);
    question.lookup.registry ??= host;
    if (answer.outcome === "unknown") noteGap(question, `The registry ${host}`, answer.cause);
    return answer;
  }
}
