import type { Watcher } from "../../app/alerts/watcher.ts";
import type { BranchDecision } from "../../app/gate/decide.ts";
import { policyBranchOf, type RepoState } from "../../app/gate/repo-state.ts";
import type { PolicyVersion } from "../../core/ledger/ledger.ts";
import { isGuarded } from "../../core/policy/settings.ts";
import { POLICY_FILE, type Policy } from "../../core/policy/types.ts";
import { policyInForce } from "../../core/policy-file/in-force.ts";
import type { Database } from "../../infra/store/database.ts";
import { saveUnguarded, type UnguardedCause } from "../../infra/store/repository-store.ts";
import { markDeleted, watchProgress } from "../../infra/store/watch-store.ts";
import type { Identified } from "./identify.ts";
import type { HookRequest } from "./request.ts";

export interface GuardDeps {
  database: Database;
  watcher: Pick<Watcher, "schedule">;
}

const NO_POLICY = `highwater: warning: without a ${POLICY_FILE} on its default branch, this repository is no longer guarded`;

function hasFile(version: PolicyVersion | undefined): boolean {
  return version?.edit.blob !== undefined;
}

/** Keeps track of whether one repository and its branches are still guarded, during one request of its hook. */
export class GuardRecord {
  constructor(
    private readonly deps: GuardDeps,
    private readonly identified: Identified,
    private readonly request: HookRequest,
  ) {}

  async uninstalled(): Promise<void> {
    if (this.identified.row) await this.save("uninstalled");
  }

  /** Records what the host shows. Returns a warning if that leaves the repository unguarded. */
  async caughtUp({ policyBranch, policyLedger }: RepoState): Promise<string[]> {
    const { name, row } = this.identified;
    const { phase, scope, view, hasAllTips } = this.request;
    if (hasAllTips) await this.saveDeleted((branch) => !view.tips.has(branch));
    if (row && row.default_branch !== view.defaultBranch) await this.deps.watcher.schedule(name);
    // A report runs in the background, and may outlive its hook.
    if (phase === "post-receive" && row?.unguarded === "uninstalled") return [];
    const lacksPolicy = scope === "opt-in" && !(view.tips.has(policyBranch) && hasFile(policyLedger?.policy));
    const cause = lacksPolicy ? "no-policy" : null;
    if (cause !== (row?.unguarded ?? null)) await this.save(cause);
    return lacksPolicy ? [NO_POLICY] : [];
  }

  /** Returns warnings of what an accepted push leaves unguarded. */
  async accepted(state: RepoState, decisions: BranchDecision[]): Promise<string[]> {
    const { push, scope, reportsLanding } = this.request;
    const deleted = new Set(push.updates.filter(({ tip }) => !tip).map(({ branch }) => branch));
    if (deleted.size > 0) await this.saveDeleted((branch) => deleted.has(branch) || undefined);
    const next = policyAfter(state, this.request, decisions);
    // A hook that does not state its scope is most likely server-wide if its token is a host's.
    const isOptIn = scope ? scope === "opt-in" : Boolean(this.identified.row?.host);
    if (next && isOptIn && !hasFile(next.version)) {
      if (!reportsLanding) await this.save("no-policy");
      return [NO_POLICY];
    }
    const dropped = await this.droppedBranches(
      state,
      next && policyInForce(next.version, state.policy.layers.base).policy,
    );
    return dropped.map((branch) => `highwater: warning: the policy no longer guards ${branch}`);
  }

  /** Branches that were guarded once, and that this push either takes out of the policy or updates unjudged. */
  private async droppedBranches({ policy, defaultBranch }: RepoState, next: Policy | undefined): Promise<string[]> {
    const guards = (by: Policy, branch: string): boolean => isGuarded(by, branch, defaultBranch);
    const unjudged = this.request.push.updates.filter(({ branch, tip }) => tip && !guards(policy, branch));
    if (!next && unjudged.length === 0) return [];
    const known = await watchProgress(this.deps.database, [this.identified.name]);
    return known
      .filter(({ branch, isDeleted }) => !isDeleted && !guards(next ?? policy, branch))
      .map(({ branch }) => branch)
      .filter((branch) => guards(policy, branch) || unjudged.some((it) => it.branch === branch));
  }

  private async save(cause: UnguardedCause | null): Promise<void> {
    await saveUnguarded(this.deps.database, this.identified.name, cause);
    await this.deps.watcher.schedule(this.identified.name);
  }

  /** `isGone` gives undefined for a branch of which the request says nothing. */
  private async saveDeleted(isGone: (branch: string) => boolean | undefined): Promise<void> {
    const { database, watcher } = this.deps;
    for (const { repository, branch, isDeleted } of await watchProgress(database, [this.identified.name])) {
      if ((isGone(branch) ?? isDeleted) === isDeleted) continue;
      await markDeleted(database, repository, branch, !isDeleted);
      await watcher.schedule(repository);
    }
  }
}

/** The policy file once a push has landed. Undefined if the push leaves it alone, or its new branch is still unread. */
function policyAfter(
  state: RepoState,
  { view, push }: HookRequest,
  decisions: BranchDecision[],
): { version: PolicyVersion | undefined } | undefined {
  const tips = new Map(view.tips);
  for (const { branch, tip } of push.updates) {
    if (tip) tips.set(branch, tip);
    else tips.delete(branch);
  }
  const branch = policyBranchOf({ ...view, tips });
  if (!tips.has(branch)) return view.tips.has(state.policyBranch) ? { version: undefined } : undefined;
  const { steps = [], origin } = decisions.find((it) => it.branch === branch) ?? {};
  if (branch === state.policyBranch && !steps.some(({ policy }) => policy)) return undefined;
  const ledger = origin ? state.ledgers.get(origin.branch)?.fork(origin.position) : state.ledgers.get(branch);
  if (!ledger) return undefined;
  let version = ledger.policy;
  for (const { policy: edit, commit } of steps) if (edit) version = { edit, commit, previous: version };
  return { version };
}
