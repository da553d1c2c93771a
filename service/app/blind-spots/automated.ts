import type { Policy } from "../../core/policy/types.ts";
import { isAutomation } from "../../core/policy/writers.ts";
import type { Repository } from "../../infra/git/repository.ts";
import type { StepAfter } from "./scan.ts";

/** The steps by automation, and those in which a person merges a branch that automation wrote last. */
export async function automatedSteps(repository: Repository, policy: Policy, steps: StepAfter[]): Promise<StepAfter[]> {
  const others = steps.filter(({ step }) => !isAutomation(policy, step.writer));
  const commits = await repository.commits(others.map(({ step }) => step.commit));
  const merged = await Promise.all(
    commits.map(({ parents: [, head] }) => (head ? repository.findCommit(head) : undefined)),
  );
  const byPeople = new Set(others.filter((_, index) => !(merged[index] && isAutomation(policy, merged[index].author))));
  return steps.filter((it) => !byPeople.has(it));
}
