import type { Ledger } from "../../core/ledger/ledger.ts";
import { stateAfter } from "../../core/pin-state/pin-state.ts";
import { pinStatuses } from "../../core/pin-state/status.ts";
import { customPinsId } from "../../core/policy/custom-pins.ts";
import { ignoredWarnings } from "../../core/policy/layers.ts";
import { type SettingOrigin, settingOrigins } from "../../core/policy/origins.ts";
import { isGuarded, kindModeOf, usesAutoCommit } from "../../core/policy/settings.ts";
import type { Policy, Writer } from "../../core/policy/types.ts";
import { isAutomation, mayRollBack } from "../../core/policy/writers.ts";
import { policyInForce } from "../../core/policy-file/in-force.ts";
import type { Token } from "../../infra/auth/tokens.ts";
import { VERSION } from "../../infra/process.ts";
import type { CommitterFacts } from "../../infra/signing/committer.ts";
import { openAlertsOf } from "../../infra/store/alert-store.ts";
import type { Database } from "../../infra/store/database.ts";
import { isForgotten } from "../../infra/store/forget-store.ts";
import { activeLinkOf } from "../../infra/store/link-store.ts";
import { canPush, pushRemote } from "../autocommit/push-url.ts";
import { policyBranchOf } from "../gate/repo-state.ts";
import type { HostView } from "../gate/session.ts";
import type { RepoHandle } from "../history/repositories.ts";

/** Hooks are upgraded later than the service, so every version that was released stays readable. */
export const PROTOCOL_VERSION = 1;
/** Part of the message that rejects a copy of a repository. `install` knows the message by it. */
export const COPY_NOTICE = "and this is a copy of";
const RECENT_COMMITS = 500;
/** A reread that has made no progress for this long is taken to have failed. */
const REREAD_SILENCE_MS = 60_000;

/** A real pin, and a tag that is below its floor. */
export interface TrialPin {
  file: string;
  key: string;
  tag: string;
  lower: string;
}

/** What the service knows of a repository, for `doctor`. */
export interface Diagnostics {
  version: string;
  protocol: number;
  repository: string;
  token: Token;
  /** Each guarded branch. `indexed` is the last commit that the service has read. */
  branches: { name: string; tip: string; indexed?: string; commits: number }[];
  /** The branches whose history was read with other `pins`, or by an older release. An older service does not say. */
  outdated?: string[];
  /** The service is reading those again, with no need for a sync. */
  isRereading?: boolean;
  /** `forget` was given it, and no push has come since. */
  forgotten?: boolean;
  policy: {
    branch: string;
    hasFile: boolean;
    mode: Policy["mode"];
    rollbackBy: string[];
    /** At least one `rollbackBy` excludes unknown pushers. */
    needsPusher: boolean;
    problem?: string;
    /** The base policy's text. An older service has none, and sends no `settings` or `ignored`. */
    base?: string;
    settings?: SettingOrigin[];
    /** A warning for each fixed key that the file sets. */
    ignored?: string[];
  };
  /** Set only if the policy uses salvage or intake. It has no error text, which could reveal the push URL to a hook. */
  landing?: { canPush: boolean; isFailing: boolean; byForge?: true };
  /** Who makes the service's commits. An older service does not say, and can neither sign nor try its credentials. */
  committer?: CommitterFacts;
  /** An older service does not say, and cannot try its sources and registries. */
  triesEvidence?: true;
  /** The texts of the open `unguarded` alerts. */
  unguarded?: string[];
  /** Symbolic refs that the policy names, while it does not guard the branch that gets their pushes. */
  unguardedAliases?: { alias: string; branch: string }[];
  trialPin?: TrialPin;
  /** The writers that recently pushed pin changes through the gate. */
  writers: (Writer & { automation: boolean })[];
}

export async function diagnosticsOf(
  database: Database,
  { name, ledgers, basePolicy }: RepoHandle,
  token: Token,
  { view, aliases }: { view: HostView; aliases: Map<string, string> },
): Promise<Diagnostics> {
  const branch = policyBranchOf(view);
  const policyLedger = await ledgers.get(branch);
  const { policy, invalid } = policyInForce(policyLedger?.policy, basePolicy);
  const guards = (name: string): boolean => isGuarded(policy, name, view.defaultBranch);
  const branches: Diagnostics["branches"] = [];
  for (const [guarded, tip] of view.tips) {
    if (!guards(guarded)) continue;
    const ledger = await ledgers.get(guarded);
    branches.push({ name: guarded, tip, indexed: ledger?.tip, commits: ledger?.length ?? 0 });
  }
  const { mode, rollbackBy } = policy;
  const needsPusher = [policy, ...policy.overrides].some(
    (it) => it.rollbackBy && !mayRollBack(it.rollbackBy, undefined),
  );
  const alerts = await openAlertsOf({ database, scope: { repository: name } }, ["unguarded"]);
  const [{ rereads }, pinsId] = [ledgers.store, customPinsId(policy.pins)];
  return {
    version: VERSION,
    protocol: PROTOCOL_VERSION,
    repository: name,
    token,
    branches,
    outdated: (await rereads.outdatedBranches(pinsId)).filter(guards),
    isRereading: await rereads.isActiveSince(Date.now() - REREAD_SILENCE_MS, pinsId),
    forgotten: await isForgotten(database, name),
    policy: {
      branch,
      hasFile: Boolean(policyLedger?.policy?.edit.blob),
      mode,
      rollbackBy,
      needsPusher,
      problem: invalid?.problem,
      base: basePolicy?.text,
      settings: settingOrigins(policy),
      ignored: ignoredWarnings(policy),
    },
    landing: usesAutoCommit(policy) ? await autoCommitStatus(database, name) : undefined,
    triesEvidence: true,
    unguarded: alerts.map(({ text }) => text),
    unguardedAliases: [...aliases]
      .filter(([alias, branch]) => guards(alias) && !guards(branch))
      .map(([alias, branch]) => ({ alias, branch })),
    trialPin: policyLedger && trialPinIn(policyLedger, policy),
    writers: recentWriters(policyLedger).map((writer) => ({ ...writer, automation: isAutomation(policy, writer) })),
  };
}

async function autoCommitStatus(database: Database, repository: string): Promise<Diagnostics["landing"]> {
  const open = await openAlertsOf({ database, scope: { repository } }, ["landing-failed"]);
  return {
    canPush: await canPush(database, repository),
    isFailing: open.length > 0,
    byForge: (await activeLinkOf(database, repository)) && !(await pushRemote(database, repository)) ? true : undefined,
  };
}

function recentWriters(ledger: Ledger | undefined): Writer[] {
  const writers = new Map<string, Writer>();
  let entry = ledger?.last;
  for (let count = 0; entry && count < RECENT_COMMITS; entry = entry.previous, count++) {
    if (entry.step.seen && entry.events.length > 0) writers.set(JSON.stringify(entry.step.writer), entry.step.writer);
  }
  return [...writers.values()];
}

/** Prefers a pin that is enforced, since overrides may leave some in warn mode. */
function trialPinIn(ledger: Ledger, policy: Policy): TrialPin | undefined {
  let warned: TrialPin | undefined;
  for (const { event, order, settings } of pinStatuses(ledger, policy, Date.now())) {
    const { file, key, tag } = event.pin;
    // The trial edits the tag where the pin's own file has it, and expects a refusal.
    if (event.pin.inheritedFrom || kindModeOf(policy, event.pin) !== "enforce") continue;
    const { floors } = stateAfter(policy, event);
    const lower = [event.previous?.pin.tag ?? "", ...withOneNumberLess(tag)].find(
      (candidate) => candidate && candidate !== tag && floors.tags.above(candidate, order).length > 0,
    );
    if (!lower) continue;
    if (settings.mode === "enforce") return { file, key, tag, lower };
    warned ??= { file, key, tag, lower };
  }
  return warned;
}

function withOneNumberLess(tag: string): string[] {
  return Array.from(tag.matchAll(/0*([1-9]\d*)/g), ({ 0: whole, 1: digits = "", index }) => {
    const less = String(BigInt(digits) - 1n);
    const padded = whole === digits ? less : less.padStart(whole.length, "0");
    return tag.slice(0, index) + padded + tag.slice(index + whole.length);
  });
}
