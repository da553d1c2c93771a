import { randomBytes } from "node:crypto";
import { intakeWarnings, noteIntake } from "../../app/autocommit/from-hook.ts";
import { decidePush } from "../../app/gate/decide.ts";
import type { Gate } from "../../app/gate/gate.ts";
import type { RepoState } from "../../app/gate/repo-state.ts";
import { NeedsFreshTips, NeedsObjects, OverLimit, type RepoSession } from "../../app/gate/session.ts";
import type { RepoHandle } from "../../app/history/repositories.ts";
import { diagnosticsOf } from "../../app/queries/diagnostics.ts";
import { counted } from "../../core/format/text.ts";
import { judgementLines } from "../../core/judge/text.ts";
import { shellPatterns } from "../../core/policy/settings.ts";
import { POLICY_FILE } from "../../core/policy-file/parse.ts";
import { shortId } from "../../core/rules/rule.ts";
import type { Token } from "../../infra/auth/tokens.ts";
import { DamagedMirror } from "../../infra/git/mirror.ts";
import { GitError } from "../../infra/git/run.ts";
import { saveLocation } from "../../infra/store/repository-store.ts";
import { checkSameRepository, identify } from "./identify.ts";
import { gapsIn, needsForObjects, needsForTips } from "./needs.ts";
import { type Reply, undecided } from "./reply.ts";
import type { HookRequest } from "./request.ts";

/** Names this replica, since the next request may reach another whose mirror is damaged too. */
const FRESH_MIRROR = `again ${randomBytes(4).toString("hex")}`;

/** Takes in one request of a hook, and either answers it or says what else the hook must send. */
export async function answerHook(
  gate: Gate,
  token: Token,
  request: HookRequest,
  pack: AsyncIterable<Buffer>,
): Promise<Reply> {
  const identified = await identify(gate.database, token, request);
  const { name } = identified;
  return gate.repositories.use(name, async (guarded): Promise<Reply> => {
    const proof = await checkSameRepository(guarded, identified, request);
    if (proof || request.phase === "doctor") {
      for await (const _ of pack);
      if (proof) return { outcome: "need", needs: [...request.answered, proof] };
      return { outcome: "accept", facts: await diagnosticsOf(gate, guarded, token, request) };
    }
    if (!request.isTrial) await saveLocation(gate.database, name, identified.row, request.where);
    const mirror = guarded.mirror(request.format);
    await mirror.ensure();
    const startAfresh = async ({ message }: Error): Promise<Reply> => {
      gate.log.warn({ repository: name, cause: message }, "discarding a mirror that cannot be read");
      await mirror.discard();
      return { outcome: "need", needs: [...request.answered, FRESH_MIRROR] };
    };
    const visit: RepoSession = {
      repository: mirror.repository,
      ledgers: guarded.ledgers,
      reader: gate.reader,
      view: request.view,
      gapsFor: (base, tip) => gapsIn(request, base, tip),
    };
    try {
      await mirror.receive(pack);
    } catch (error) {
      if (!(error instanceof DamagedMirror) || request.answered.includes(FRESH_MIRROR)) throw error;
      return startAfresh(error);
    }
    try {
      return await conclude(gate, guarded, visit, request);
    } catch (error) {
      if (error instanceof OverLimit) return undecided("refuse", error.message);
      if (error instanceof NeedsFreshTips) return { outcome: "need", needs: needsForTips(request, error) };
      const needs = error instanceof NeedsObjects ? needsForObjects(request, error) : undefined;
      if (needs) return { outcome: "need", needs };
      if (!(error instanceof NeedsObjects || error instanceof GitError)) throw error;
      if (request.answered.includes(FRESH_MIRROR)) {
        const fix = 'Check the repository with "git fsck". A shallow one cannot be guarded.';
        return undecided("refuse", `The repository cannot be read: ${error.message}. ${fix}`);
      }
      // The hook sent all that was asked for, so the fault may be the mirror's.
      return startAfresh(error);
    }
  });
}

async function conclude(
  gate: Gate,
  guarded: RepoHandle,
  visit: RepoSession,
  { phase, push, isTrial, expires }: HookRequest,
): Promise<Reply> {
  const known = await gate.catchUp(guarded, visit, push, phase === "post-receive");
  const branches = {
    policyBlob: known.policyLedger?.policy?.edit.blob,
    guarded: shellPatterns(known.policy.branches),
    intake: shellPatterns(known.policy.intake.map(({ from }) => from)),
  };
  if (phase === "post-receive") await noteIntake(gate, guarded.name, known.policy, push);
  if (phase !== "pre-receive") {
    return { outcome: "accept", branches, lines: [...policyWarning(known), ...summaryLines(known)] };
  }
  const { isRefused, branches: rulings } = await (isTrial
    ? decidePush(visit, known, push)
    : gate.judge(guarded, visit, known, push, expires));
  const lines = rulings.flatMap((ruling) => {
    const link = ruling.findings.length > 0 && !isTrial && gate.link(`/decisions/${ruling.id}`);
    return [
      ...judgementLines(`refs/heads/${ruling.branch}`, ruling, isRefused),
      ...(ruling.remarks ?? []),
      ...(link ? [`  Details: ${link}`] : []),
    ];
  });
  if (!isRefused) lines.push(...(await intakeWarnings(gate, guarded.name, known.policy, push)));
  const mendsPolicy = !isRefused && rulings.some(({ steps }) => steps.some(({ policy }) => policy));
  if (rulings.length > 0 && !mendsPolicy) lines.push(...policyWarning(known));
  return { outcome: isRefused ? "refuse" : "accept", branches, lines };
}

function policyWarning({ invalid, blob }: RepoState): string[] {
  if (!invalid) return [];
  return [
    `highwater: warning: ${POLICY_FILE} is invalid since ${shortId(invalid.commit)}, so ${blob ? "the last valid one holds" : "the defaults hold"}`,
    `  [policy] ${invalid.problem}`,
  ];
}

function summaryLines({ ledgers }: RepoState): string[] {
  if (ledgers.size === 0) return ["No guarded branch has commits yet."];
  return [...ledgers].map(([branch, ledger]) => {
    const pins = ledger.latestEvents().filter(({ deleted, pin }) => !deleted && pin.tag).length;
    return `${branch}: ${counted(ledger.length, "commit")}, ${counted(pins, "pin")}`;
  });
}
