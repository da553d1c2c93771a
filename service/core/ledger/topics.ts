import { groupBy } from "../group-by.ts";
import { sidesOf } from "../pins/changes.ts";
import type { PlacedPin } from "../pins/types.ts";
import { nameIn, namesUsedBy } from "./flux-repositories.ts";
import type { LedgerEntry } from "./ledger.ts";
import type { Step } from "./step.ts";

/** What a step can be about: the pins of one file, the Flux objects of one name, or the branch as a whole. */
export type Topic = "branch" | `file ${string}` | `image-policy ${string}`;

/** A step, cut down to one topic. Parts are stored as JSON. */
export interface StepPart {
  position: number;
  step: Step;
  /** Where each of the changes or ImagePolicy edits that are left stood in the whole step. */
  indexes: number[];
}

/** One change or ImagePolicy edit of a step. It is smaller than a part, so those of a whole history fit in memory. */
export interface Mention {
  entry: LedgerEntry;
  index: number;
}

function fileTopic({ file }: PlacedPin): Topic {
  return `file ${file}`;
}

function imagePolicyTopic(name: string): Topic {
  return `image-policy ${name}`;
}

/** Adds an entry to the topics that it is about. A pin that moves is in those of both its files. */
export function addMentions(byTopic: Map<Topic, Mention[]>, entry: LedgerEntry): void {
  const { changes, imagePolicies = [], policy, forced } = entry.step;
  const add = (topic: Topic, index: number): void => {
    const mention = { entry, index };
    byTopic.get(topic)?.push(mention) ?? byTopic.set(topic, [mention]);
  };
  if (policy || forced) add("branch", 0);
  for (const [index, { name }] of imagePolicies.entries()) add(imagePolicyTopic(name), index);
  for (const [index, { before, after }] of changes.entries()) {
    if (before) add(fileTopic(before), index);
    if (after && after.file !== before?.file) add(fileTopic(after), index);
  }
}

/** One part for each step that mentions the topic, oldest first. */
export function* partsOf(topic: Topic, mentions: Mention[]): Iterable<StepPart> {
  let indexes: number[] = [];
  for (const [at, { entry, index }] of mentions.entries()) {
    indexes.push(index);
    if (mentions[at + 1]?.entry === entry) continue;
    yield { position: entry.position, step: cutDown(entry.step, topic, indexes), indexes };
    indexes = [];
  }
}

/** It drops what no later verdict needs: `unreadable`, `emptied` and `shifts`. */
function cutDown(step: Step, topic: Topic, indexes: number[]): Step {
  const { changes, imagePolicies = [], policy, unreadable, emptied, shifts, ...facts } = step;
  const pick = <T>(items: T[]): T[] => indexes.flatMap((index) => items[index] ?? []);
  if (topic === "branch") return { ...facts, changes: [], policy };
  if (topic.startsWith("file ")) return { ...facts, changes: pick(changes) };
  return { ...facts, changes: [], imagePolicies: pick(imagePolicies) };
}

/** Puts parts together as steps, oldest first. Parts may repeat, and a change may be in two of them. */
export function* joinParts(parts: StepPart[]): Iterable<Step> {
  const inOrder = parts.toSorted((a, b) => a.position - b.position);
  for (const [first, ...others] of groupBy(inOrder, ({ position }) => `${position}`).values()) {
    if (first) yield others.length === 0 ? first.step : joined(first.step, [first, ...others]);
  }
}

function joined(first: Step, parts: StepPart[]): Step {
  const gather = <T>(itemsOf: (step: Step) => T[]): T[] => {
    const byIndex = new Map(
      parts.flatMap(({ step, indexes }) => itemsOf(step).map((it, at) => [indexes[at] ?? 0, it])),
    );
    return [...byIndex].sort(([a], [b]) => a - b).map(([, item]) => item);
  };
  return {
    ...first,
    changes: gather(({ changes }) => changes),
    imagePolicies: gather(({ imagePolicies = [] }) => imagePolicies),
    policy: parts.find(({ step }) => step.policy)?.step.policy,
  };
}

/**
 * Finds the topics that the pins of some files depend on: their own, those of the files that they moved in from, and
 * those of the Flux objects that they, or their ImagePolicies, named. Each step that is loaded may show more.
 */
export class TopicSearch {
  private readonly dependencies = new Map<Topic, Set<Topic>>();
  private readonly wanted = new Set<Topic>();
  private readonly given = new Set<Topic>();

  /** Asks for the files that this step changes. */
  want(step: Step): void {
    this.learn(step);
    for (const { before, after } of step.changes) {
      const pin = after ?? before;
      if (pin) this.wanted.add(fileTopic(pin));
    }
  }

  learn({ changes, imagePolicies = [] }: Step): void {
    for (const { name, policies } of imagePolicies) {
      const topics = this.dependenciesOf(imagePolicyTopic(name));
      for (const { repository } of policies) if (repository) topics.add(imagePolicyTopic(nameIn(repository)));
    }
    for (const { before, after } of changes) {
      const pin = after ?? before;
      if (!pin) continue;
      const topics = this.dependenciesOf(fileTopic(pin));
      if (before) topics.add(fileTopic(before));
      for (const name of sidesOf({ before, after }).flatMap(namesUsedBy)) topics.add(imagePolicyTopic(name));
    }
  }

  /** The topics that are needed, and that no earlier call has returned. */
  next(): Topic[] {
    // A loop over a set also visits what it adds.
    for (const topic of this.wanted) for (const other of this.dependencies.get(topic) ?? []) this.wanted.add(other);
    const fresh = [...this.wanted].filter((topic) => !this.given.has(topic));
    for (const topic of fresh) this.given.add(topic);
    return fresh;
  }

  private dependenciesOf(topic: Topic): Set<Topic> {
    const topics = this.dependencies.get(topic) ?? new Set();
    this.dependencies.set(topic, topics);
    return topics;
  }
}

/** A measure of the memory that a step takes, and of the time to load it. */
export function weightOf({ changes, imagePolicies }: Step): number {
  return 1 + changes.length + (imagePolicies?.length ?? 0);
}
