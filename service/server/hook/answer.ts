import type { KeyObject } from "node:crypto";
import { randomBytes } from "node:crypto";
import type { Logger } from "pino";
import type { HookQueue } from "../../app/autocommit/from-hook.ts";
import { asCheckedMerge } from "../../app/gate/checked-merge.ts";
import { decidePush } from "../../app/gate/decide.ts";
import type { LinkTo } from "../../app/gate/decision-log.ts";
import { mapChanges } from "../../app/gate/declared-changes.ts";
import type { Gate } from "../../app/gate/gate.ts";
import { type RepoState, storedState } from "../../app/gate/repo-state.ts";
import { NeedsFreshTips, NeedsObjects, OverLimit, type RepoSession } from "../../app/gate/session.ts";
import type { Repositories } from "../../app/history/repositories.ts";
import { IncompleteHistory } from "../../app/history/reread-steps.ts";
import type { Rereader } from "../../app/history/rereader.ts";
import type { StepReader } from "../../app/history/step-reader.ts";
import { diagnosticsOf } from "../../app/queries/diagnostics.ts";
import { counted } from "../../core/format/text.ts";
import { shortId } from "../../core/format/values.ts";
import { verdictOf } from "../../core/judge/finding.ts";
import { judgementLines } from "../../core/judge/text.ts";
import type { Step } from "../../core/ledger/step.ts";
import { ignoredWarnings } from "../../core/policy/layers.ts";
import { shellPatterns } from "../../core/policy/settings.ts";
import { POLICY_FILE } from "../../core/policy/types.ts";
import { hookProof } from "../../infra/auth/hook-proof.ts";
import type { Token } from "../../infra/auth/tokens.ts";
import { DamagedMirror } from "../../infra/git/mirror.ts";
import { isProbe } from "../../infra/git/probe.ts";
import { GitError } from "../../infra/git/run.ts";
import type { Committer } from "../../infra/signing/committer.ts";
import { saveLocation } from "../../infra/store/repository-store.ts";
import { type GuardDeps, GuardRecord } from "./guard.ts";
import { confirmSameRepository } from "./identify.ts";
import { locate, withNames } from "./locate.ts";
import { gapsIn, needsForObjects, needsForTips } from "./needs.ts";
import { needsForOwnSource } from "./own-source.ts";
import { type ReportProgress, withProgress } from "./progress.ts";
import { type Reply, undecided } from "./reply.ts";
import type { HookRequest } from "./request.ts";
import { carriesHistory, needsForReread, rereadSent } from "./reread.ts";

/**
 * The need that asks the hook to start over after a mirror is discarded. It is unique to this replica, since the next
 * request may reach another whose mirror is damaged too.
 */
const FRESH_MIRROR = `again ${randomBytes(4).toString("hex")}`;

export interface HookDeps extends GuardDeps {
  repositories: Repositories;
  gate: Gate;
  reader: StepReader;
  rereader: Rereader;
  hookQueue: HookQueue;
  committer: Committer;
  linkTo: LinkTo;
  log: Logger;
  secret: KeyObject;
  /** Set where a forge may check the same repositories. It is told of each push that has landed, and of each sync. */
  onHookReport?(repository: string, isSync: boolean): Promise<void>;
}

/** Handles one request of a hook, and either answers it or says what else the hook must send. */
export async function answerHook(
  deps: HookDeps,
  token: Token,
  request: HookRequest,
  pack: AsyncIterable<Buffer>,
  onProgress: ReportProgress,
): Promise<Reply> {
  const { database, repositories, reader, log } = deps;
  const identified = await locate(deps, token, request);
  if ("outcome" in identified) {
    for await (const _ of pack);
    return identified;
  }
  const { name } = identified;
  const guard = new GuardRecord(deps, identified, request);
  const work = repositories.use(name, async (handle): Promise<Reply> => {
    const questions = await confirmSameRepository(handle, identified, request);
    if (questions.length > 0 || request.phase === "doctor" || request.phase === "uninstall") {
      for await (const _ of pack);
      if (questions.length > 0) return { outcome: "need", needs: [...request.answered, ...questions] };
      if (request.phase === "doctor") {
        const facts = await diagnosticsOf(database, handle, token, request);
        return { outcome: "accept", facts: { ...facts, committer: deps.committer.facts } };
      }
      await guard.uninstalled();
      return { outcome: "accept" };
    }
    if (!request.isTrial)
      await saveLocation(database, name, identified.row, request.where, request.original === "gone");
    if (request.push.updates.some(isProbe)) {
      for await (const _ of pack);
      return { outcome: "refuse", lines: [hookProof(deps.secret, name)] };
    }
    const mirror = handle.mirror(request.format);
    await mirror.ensure();
    const discardMirror = async ({ message }: Error): Promise<Reply> => {
      log.warn({ repository: name, cause: message }, "discarding a mirror that cannot be read");
      await mirror.discard();
      return { outcome: "need", needs: [...request.answered, FRESH_MIRROR] };
    };
    const session: RepoSession = {
      repository: mirror.repository,
      handle,
      reader,
      view: request.view,
      gapsFor: (base, tip) => gapsIn(request, base, tip),
    };
    try {
      await mirror.receive(pack);
    } catch (error) {
      if (!(error instanceof DamagedMirror) || request.answered.includes(FRESH_MIRROR)) throw error;
      return discardMirror(error);
    }
    try {
      if (carriesHistory(request)) return await receiveHistory(deps, session, request);
      return await decideOrRecord(deps, session, request, guard);
    } catch (error) {
      if (error instanceof OverLimit || error instanceof IncompleteHistory) return undecided("refuse", error.message);
      if (error instanceof NeedsFreshTips) return { outcome: "need", needs: needsForTips(request, error) };
      const needs = error instanceof NeedsObjects ? needsForObjects(request, error) : undefined;
      if (needs) return { outcome: "need", needs };
      if (!(error instanceof NeedsObjects || error instanceof GitError)) throw error;
      if (request.answered.includes(FRESH_MIRROR)) {
        const fix = 'Check the repository with "git fsck". A shallow one cannot be guarded.';
        return undecided("refuse", `The repository cannot be read: ${error.message}. ${fix}`);
      }
      // The hook sent all that was asked for, so the fault may be the mirror's.
      return discardMirror(error);
    }
  });
  return withNames(database, identified, request, await withProgress({ database, name, request }, onProgress, work));
}

/**
 * Receives the history for a reread. The previous round has recorded the push. This round's tips are ignored, since
 * they may have gone stale during the upload.
 */
async function receiveHistory(
  { database, rereader }: HookDeps,
  session: RepoSession,
  request: HookRequest,
): Promise<Reply> {
  const { policy } = await storedState(database, session.handle);
  await rereadSent(rereader, session, request, policy.pins);
  if (request.phase !== "sync") return { outcome: "accept" };
  return { outcome: "accept", lines: summaryLines(await storedState(database, session.handle)) };
}

async function decideOrRecord(
  deps: HookDeps,
  session: RepoSession,
  request: HookRequest,
  guard: GuardRecord,
): Promise<Reply> {
  const { gate, hookQueue, linkTo } = deps;
  const { phase, push, isTrial, expires } = request;
  const { name } = session.handle;
  const state = await (phase === "pre-receive"
    ? gate.stateFor(session, push)
    : gate.catchUp(session, push, phase === "post-receive"));
  const branches = {
    policyBlob: state.policyLedger?.policy?.edit.blob,
    guarded: shellPatterns(state.policy.branches),
    intake: shellPatterns(state.policy.intake.map(({ from }) => from)),
    hasBase: state.policy.layers.base !== undefined,
  };
  const warnings = isTrial ? [] : await guard.caughtUp(state);
  if (phase === "post-receive") await hookQueue.recordIntake(session, state, push);
  if (phase !== "pre-receive") {
    await deps.onHookReport?.(name, phase === "sync");
    const needs =
      (await needsForReread(deps.rereader, session, request, state.policy.pins)) ??
      (await needsForOwnSource(session, request));
    if (needs) return { outcome: "need", needs, branches };
    return { outcome: "accept", branches, lines: phase === "sync" ? [...warnings, ...summaryLines(state)] : [] };
  }
  const { isRefused, branches: decisions } = await (isTrial
    ? decidePush(session, state, { ...push, amend: withoutSubjects }, expires)
    : gate.decide(
        session,
        state,
        await asCheckedMerge(deps.database, name, push, request.scope === undefined),
        expires,
      ));
  const lines = decisions.flatMap((decision) => {
    const link = decision.findings.length > 0 && !isTrial && linkTo(`/decisions/${decision.id}`);
    return [
      ...judgementLines(`refs/heads/${decision.branch}`, decision, isRefused),
      ...(decision.remarks ?? []),
      ...(link ? [`  Details: ${link}`] : []),
    ];
  });
  if (!isRefused) lines.push(...(await hookQueue.acceptIntake(name, state.policy, push)));
  if (!isRefused && !isTrial) lines.push(...(await guard.accepted(state, decisions)));
  const fixesPolicy = !isRefused && decisions.some(({ steps }) => steps.some(({ policy }) => policy));
  if (decisions.length > 0 && !fixesPolicy) lines.push(...policyWarning(state));
  const isUndecided = verdictOf(decisions.flatMap(({ findings }) => findings)) === "undecided" || undefined;
  return { outcome: isRefused ? "refuse" : "accept", isUndecided, branches, lines };
}

/** Every release of `doctor` gives its trial commit the subject "Try a downgrade", which must not declare one. */
function withoutSubjects(steps: Step[]): Step[] {
  return mapChanges(steps, (change) => ({ ...change, subjects: undefined }));
}

function policyWarning({ invalid, blob, policy }: RepoState): string[] {
  const ignored = ignoredWarnings(policy).map((warning) => `highwater: warning: ${POLICY_FILE}, ${warning}`);
  if (!invalid) return ignored;
  const fallback = policy.layers.base ? "the base policy holds" : "the defaults hold";
  return [
    `highwater: warning: ${POLICY_FILE} is invalid since ${shortId(invalid.commit)}, so ${blob ? "the last valid one holds" : fallback}`,
    `  [policy] ${invalid.problem}`,
    ...ignored,
  ];
}

/** What a sync prints. Nobody reads the answer to a post-receive hook. */
function summaryLines(state: RepoState): string[] {
  const lines = [...state.ledgers].map(([branch, ledger]) => {
    const pins = ledger.latestEvents().filter(({ deleted, pin }) => !deleted && pin.tag).length;
    return `${branch}: ${counted(ledger.length, "commit")}, ${counted(pins, "pin")}`;
  });
  return [...policyWarning(state), ...(lines.length > 0 ? lines : ["No guarded branch has commits yet."])];
}
