import type { Answer, ImageDetails, OnLookup } from "../../core/evidence/answer.ts";
import { isRegistryDigest, isRegistryTag } from "../../core/evidence/reference.ts";
import { untilAborted } from "../abort.ts";
import type { Database } from "../store/database.ts";
import { AnswerCache } from "./cache.ts";
import type { RegistryClient } from "./client.ts";
import { RegistryFailure } from "./failure.ts";
import { hostMatcher, parseImageName, type RegistryImage } from "./names.ts";
import { SharedWork } from "./sharing.ts";

export interface RegistryOptions {
  /** Globs on `HOST[:PORT]`. No other registry is contacted. */
  allowed: string[];
  /** Shares answers between replicas. Without it, they are kept in memory. */
  database?: Database;
  onLookup?: OnLookup;
}

interface Question {
  image: RegistryImage;
  signal: AbortSignal;
  isCached: boolean;
}

const DAY_MS = 24 * 60 * 60_000;
/** Absence is brief, since images and commits race. What a digest names never changes. */
const LIFETIME_MS = { present: 30_000, absent: 5000, details: 30 * DAY_MS, tags: DAY_MS };
/** The service lets a request outlast the push that wanted it, so that a retry finds the answer. */
const SERVICE_PATIENCE_MS = 10_000;
/** A slow reply that is already on its way may be from before the image was published. */
const FRESH_MS = 100;
const ABSENT = { outcome: "absent" } as const;

/** Asks the registries that the operator allows. No method throws, and each returns as soon as `signal` aborts. */
export class Registries {
  readonly allowsAny: boolean;
  private readonly isAllowed: (host: string) => boolean;
  private readonly cache: AnswerCache;
  private readonly shared: SharedWork;
  private client?: Promise<RegistryClient>;

  constructor(private readonly options: RegistryOptions) {
    this.allowsAny = options.allowed.length > 0;
    this.isAllowed = hostMatcher(options.allowed);
    this.cache = new AnswerCache(options.database);
    this.shared = new SharedWork(options.database ? SERVICE_PATIENCE_MS : 0);
  }

  allows(name: string): boolean {
    const image = this.allowsAny ? parseImageName(name) : undefined;
    return image !== undefined && this.isAllowed(image.host);
  }

  /** `witness` is another tag or digest of the image that likely exists. `isFresh` passes over the cache. */
  digest(
    name: string,
    reference: string,
    { signal, witness, isFresh }: { signal: AbortSignal; witness?: string; isFresh?: boolean },
  ): Promise<Answer<string>> {
    return this.answer("manifest", name, signal, (question) => this.findDigest(question, reference, witness, isFresh));
  }

  details(name: string, reference: string, { signal }: { signal: AbortSignal }): Promise<Answer<ImageDetails>> {
    return this.answer("details", name, signal, async (question) => {
      const found = isRegistryDigest(reference) ? present(reference) : await this.findDigest(question, reference);
      if (found.outcome !== "present") return found;
      const key = keyOf("details", question, found.value);
      const cached = await this.cache.read<Answer<ImageDetails>>(key);
      if (cached) return cached;
      return this.ask(key, question, async (client, signal) => {
        const time = Date.now();
        const details = await client.details(question.image, found.value, signal);
        if (!details) await client.requireRepository(question.image, signal);
        const answer = details ? present(details) : ABSENT;
        await this.cache.write(key, answer, time, details ? LIFETIME_MS.details : LIFETIME_MS.absent);
        return answer;
      });
    });
  }

  /** A list from the cache is at most `maxAge` milliseconds old. */
  tags(name: string, { signal, maxAge }: { signal: AbortSignal; maxAge: number }): Promise<Answer<string[]>> {
    return this.answer("tags", name, signal, async (question) =>
      present((await this.cache.read<string[]>(keyOf("tags", question), maxAge)) ?? (await this.list(question))),
    );
  }

  private async answer<T>(
    kind: "manifest" | "details" | "tags",
    name: string,
    signal: AbortSignal,
    find: (question: Question) => Promise<Answer<T>>,
  ): Promise<Answer<T>> {
    const image = parseImageName(name);
    if (!image) return { outcome: "unknown", cause: "the image's name is not valid" };
    if (!this.isAllowed(image.host))
      return { outcome: "unknown", cause: `--allow-registry does not name ${image.host}` };
    const [start, question] = [performance.now(), { image, signal, isCached: true }];
    const answer = await untilAborted(find(question), signal).catch((error): Answer<T> => {
      question.isCached = false;
      if (error instanceof RegistryFailure) return { outcome: "unknown", cause: error.message };
      return {
        outcome: "unknown",
        cause: `${image.host} ${signal.aborted ? "did not answer in time" : "was not understood"}`,
      };
    });
    const seconds = (performance.now() - start) / 1000;
    this.options.onLookup?.({ kind, outcome: answer.outcome, isCached: question.isCached, seconds });
    return answer;
  }

  private async findDigest(
    question: Question,
    reference: string,
    witness?: string,
    isFresh = false,
  ): Promise<Answer<string>> {
    if (!isReference(reference)) throw new RegistryFailure("the tag or digest is not valid");
    const [key, time] = [keyOf("digest", question, reference), Date.now()];
    const cached = !isFresh && (await this.cache.read<Answer<string>>(key));
    if (cached) return cached;
    const digest = await this.probe(question, reference, isFresh ? FRESH_MS : undefined);
    if (digest) return present(digest);
    await this.confirmAbsence(question, reference, witness);
    await this.cache.write(key, ABSENT, time, LIFETIME_MS.absent);
    return ABSENT;
  }

  /** Throws unless a 404 can be believed. The cache is no help: it may be from before the registry broke. */
  private async confirmAbsence(question: Question, reference: string, witness = reference): Promise<void> {
    const isUsable = witness !== reference && isReference(witness);
    if (isUsable && (await this.probe(question, witness).catch(() => undefined))) return;
    if (isRegistryDigest(reference)) {
      await this.ask(keyOf("repository", question), question, (client, signal) =>
        client.requireRepository(question.image, signal),
      );
    } else if ((await this.list(question)).includes(reference)) {
      throw new RegistryFailure(`${question.image.host} lists the tag, but answered 404 for it`);
    }
  }

  private probe(question: Question, reference: string, maxAge?: number): Promise<string | undefined> {
    const key = keyOf("digest", question, reference);
    const work = async (client: RegistryClient, signal: AbortSignal): Promise<string | undefined> => {
      const time = Date.now();
      const digest = await client.digest(question.image, reference, signal);
      if (digest) await this.cache.write(key, present(digest), time, LIFETIME_MS.present);
      return digest;
    };
    return this.ask(key, question, work, maxAge);
  }

  private list(question: Question): Promise<string[]> {
    const key = keyOf("tags", question);
    return this.ask(key, question, async (client, signal) => {
      const time = Date.now();
      const tags = await client.tags(question.image, signal);
      await this.cache.write(key, tags, time, LIFETIME_MS.tags);
      return tags;
    });
  }

  private ask<T>(
    key: string,
    question: Question,
    work: (client: RegistryClient, signal: AbortSignal) => Promise<T>,
    maxAge?: number,
  ): Promise<T> {
    question.isCached = false;
    return this.shared.run(key, question.signal, async (signal) => work(await this.loadClient(), signal), maxAge);
  }

  /** It is slow to load, and most commands ask no registry. */
  private loadClient(): Promise<RegistryClient> {
    this.client ??= import("./client.ts").then(({ RegistryClient }) => new RegistryClient(this.cache, this.isAllowed));
    return this.client;
  }
}

function present<T>(value: T): Answer<T> {
  return { outcome: "present", value };
}

function isReference(text: string): boolean {
  return isRegistryTag(text) || isRegistryDigest(text);
}

function keyOf(kind: string, { image }: Question, reference = ""): string {
  return `${kind} ${image.address}/${image.repository} ${reference}`;
}
