import type { Step } from "../../core/ledger/step.ts";
import type { Policy, Writer } from "../../core/policy/types.ts";
import { mergeBase } from "../../infra/git/revisions.ts";
import { readPushed } from "./judge-commits.ts";
import type { CommitSource } from "./session.ts";

/**
 * What `head` changes since it left `base`, as one step. That needs no merge, so it also works for an earlier head
 * that conflicts by now. It is empty if the repository lacks that commit.
 */
export async function readPullRequest(
  source: CommitSource,
  base: string,
  head: string,
  { pins }: Policy,
): Promise<Step[]> {
  const { repository } = source;
  const fork = (await repository.findCommit(head)) && (await mergeBase(repository.gitDir, base, head));
  return fork ? readPushed(source, fork, head, pins, { isForced: true }) : [];
}

/**
 * Pairs each step with the pull request that it came from. `byLastCommit` has each under the last commit that it
 * became, since a rebase makes several.
 */
export function withTheirPulls<T>(steps: Step[], byLastCommit: ReadonlyMap<string, T>): [Step, T | undefined][] {
  const pairs: [Step, T | undefined][] = [];
  let pull: T | undefined;
  for (const step of steps.toReversed()) {
    pull = byLastCommit.get(step.commit) ?? pull;
    pairs.push([step, pull]);
  }
  return pairs.reverse();
}

/**
 * A person's pull request stays that person's, whoever merges it or puts it in a queue. Only its last commit can be
 * a merge or a squash, so the others keep their authors.
 */
export function asPersons(step: Step, person: Writer, isLastCommit: boolean): Step {
  return { ...step, writer: isLastCommit ? person : { ...step.writer, pusher: person.pusher } };
}
