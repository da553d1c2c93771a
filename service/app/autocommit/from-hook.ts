import { changeText, listedLines } from "../../core/judge/text.ts";
import { formatDuration } from "../../core/policy/duration.ts";
import { usesAutoCommit } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { matchesPusher } from "../../core/policy/writers.ts";
import type { Jobs } from "../../infra/jobs/jobs.ts";
import { AutoCommitStore, type QueuedUpdates, updateAsChange } from "../../infra/store/autocommit-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { AUTOCOMMIT_JOB } from "../../infra/store/job-store.ts";
import type { PushDecision } from "../gate/decide.ts";
import type { GateListener } from "../gate/gate.ts";
import type { RepoState } from "../gate/repo-state.ts";
import type { Push, RepoSession } from "../gate/session.ts";
import type { RepoHandle } from "../history/repositories.ts";
import { intakesOf } from "./intake.ts";
import { canPush } from "./push-url.ts";
import { firstOffers, offerKey, repeatedBy } from "./repeats.ts";
import { markSalvaged, salvageableAddresses, salvageUpdates } from "./salvage.ts";
import { REPORT_WAIT_MS, takeLanded } from "./unreported.ts";

const NO_PUSH_URL = 'the service has no push URL for this repository. Set one with "highwater install --push-url".';

/** Queues work for salvage and intake from what a hook reports. */
export class HookQueue implements GateListener {
  constructor(
    private readonly database: Database,
    private readonly jobs: Jobs,
  ) {}

  /**
   * After a push has landed: queues its updates of intake branches. They are read at once, from what the hook sends,
   * since the branch may be gone before a job could fetch it.
   */
  async recordIntake(session: RepoSession, state: RepoState, { updates, pusher, key, declared }: Push): Promise<void> {
    const { handle, view } = session;
    const store = new AutoCommitStore(this.database, handle.name);
    const context = { source: session, handle, state, store, takesUnreported: true };
    for (const { branch, old, tip } of updates) {
      if (!tip || intakesOf(state.policy, branch).length === 0) continue;
      await takeLanded(context, { branch, old, tip, pusher, key, declared, laterTip: view.tips.get(branch) });
      await this.jobs.add(AUTOCOMMIT_JOB, handle.name);
    }
  }

  /**
   * Notes an accepted push to intake branches, since its report may come late or never. Such a push is always accepted,
   * so this returns warnings for the pusher when its changes will not land.
   */
  async acceptIntake(repository: string, policy: Policy, { updates, pusher, key, declared }: Push): Promise<string[]> {
    const lines: string[] = [];
    for (const { branch, old, tip } of updates) {
      const intakes = intakesOf(policy, branch);
      if (!tip || intakes.length === 0) continue;
      // The note has no room for a push option. With no pusher, it cannot make a declared change land either.
      const note = { branch, old, tip, time: Date.now(), ...(declared === undefined && { pusher, key }) };
      await new AutoCommitStore(this.database, repository).saveIntakePush(note);
      await this.jobs.add(AUTOCOMMIT_JOB, repository, undefined, note.time + REPORT_WAIT_MS);
      const warning = `highwater: warning: ${branch} is an intake branch, but`;
      if (!intakes.some(({ by }) => matchesPusher(by, pusher))) {
        lines.push(`${warning} its "by" does not name ${pusher ?? "an unknown pusher"}, so this push lands nowhere.`);
      } else if (!(await canPush(this.database, repository))) lines.push(`${warning} ${NO_PUSH_URL}`);
    }
    return lines;
  }

  /** Queues the passing changes for salvage. Tells the pusher about them, and about changes waiting in a batch. */
  async onRefused(handle: RepoHandle, state: RepoState, { branches }: PushDecision): Promise<void> {
    const { name } = handle;
    if (!usesAutoCommit(state.policy)) return;
    const store = new AutoCommitStore(this.database, name);
    const queue = await store.queued();
    const intake = queue.filter(({ way }) => way === "intake");
    for (const decision of branches) {
      decision.remarks = waitingLines(intake.filter(({ branch }) => branch === decision.branch));
      const queued = salvageUpdates(state.policy, decision);
      if (!queued) continue;
      if (!(await canPush(this.database, name))) {
        decision.remarks.push(`  Nothing is salvaged: ${NO_PUSH_URL}`);
        continue;
      }
      markSalvaged(decision, await salvageableAddresses(handle, state, queued));
      decision.remarks.push(...overdueLines(queued, queue));
      // This push takes the place of those that it repeats, and has been due since the first.
      const repeated = repeatedBy(queued, queue);
      await store.enqueue({ ...queued, due: repeated.reduce((first, { due }) => Math.min(first, due), queued.due) });
      for (const { id } of repeated) await store.dequeue(id);
      await this.jobs.add(AUTOCOMMIT_JOB, name);
    }
  }
}

function waitingLines(batch: QueuedUpdates[]): string[] {
  const wait = formatDuration(Math.max(0, Math.min(...batch.map(({ due }) => due)) - Date.now()));
  const changes = batch.flatMap(({ updates }) => updates.map(updateAsChange));
  return listedLines(`Waiting in a batch, due in ${wait}`, changes, changeText);
}

/** Lines for the changes that this writer's earlier push offered too, and that salvage has not landed since. */
function overdueLines(queued: QueuedUpdates, queue: QueuedUpdates[]): string[] {
  const earlier = firstOffers(queue);
  const overdue = queued.updates.filter((update) => !update.refusal && earlier.has(offerKey(queued, update)));
  const due = overdue.reduce(
    (first, it) => Math.min(first, earlier.get(offerKey(queued, it))?.due ?? first),
    queued.due,
  );
  return listedLines(
    `Still waiting for that commit, after ${formatDuration(Date.now() - due)}`,
    overdue.map(updateAsChange),
    changeText,
  );
}
