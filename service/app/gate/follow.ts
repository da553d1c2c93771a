import type { Ledger } from "../../core/ledger/ledger.ts";
import { comparedWithLedger, markRestored } from "../../core/ledger/restore.ts";
import { asFound, asPushed, asUnjudged, type PushFacts } from "../../core/ledger/step.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import { customPinsId } from "../../core/policy/custom-pins.ts";
import { isGuarded } from "../../core/policy/settings.ts";
import type { Policy } from "../../core/policy/types.ts";
import { policyInForce } from "../../core/policy-file/in-force.ts";
import type { Work } from "../../core/work.ts";
import type { AcceptedPush, BranchOrigin } from "../../infra/store/ledger-store.ts";
import { takingTurns } from "../../infra/turns.ts";
import type { MainlineCommit } from "../history/mainline.ts";
import { policyAt } from "../history/policy-at.ts";
import { forkPointAt } from "./fork-point.ts";
import { withAttribution, withParents } from "./judge-commits.ts";
import { policyBranchOf, type RepoState } from "./repo-state.ts";
import { alongMainline, NeedsFreshTips, type Push, type RepoSession } from "./session.ts";

/** Follows the branch that holds the policy, then every guarded branch in the view or in the push. */
export async function followRepository(session: RepoSession, push: Push, hasLanded: boolean): Promise<RepoState> {
  const { view } = session;
  const { generation } = session.handle.ledgers;
  const landed = hasLanded ? push : undefined;
  const policyBranch = policyBranchOf(view);
  const policyLedger = await followBranch(session, policyBranch, undefined, landed);
  const inForce = policyInForce(policyLedger?.policy, session.handle.basePolicy);
  const ledgers = new Map<string, Ledger>();
  const isCreating = push.updates.some(({ old }) => old === undefined);
  const deleted = isCreating ? await session.handle.ledgers.store.branches() : [];
  const named = [policyBranch, ...view.tips.keys(), ...push.updates.map(({ branch }) => branch), ...deleted];
  for (const branch of new Set(named)) {
    if (!isGuarded(inForce.policy, branch, view.defaultBranch)) continue;
    const ledger = branch === policyBranch ? policyLedger : await followBranch(session, branch, inForce.policy, landed);
    if (ledger) ledgers.set(branch, ledger);
  }
  return { ...inForce, defaultBranch: view.defaultBranch, generation, policyBranch, policyLedger, ledgers };
}

/**
 * Brings a branch's ledger up to the tip that the host shows. Nothing counts as landed until the host shows it.
 * `landed` is the push that the host reports as just finished, if any. `policy` is absent for the branch that holds it.
 */
async function followBranch(
  session: RepoSession,
  branch: string,
  policy: Policy | undefined,
  landed?: Push,
): Promise<Ledger | undefined> {
  const { view } = session;
  const { ledgers, basePolicy } = session.handle;
  const ledger = await ledgers.get(branch);
  const tip = view.tips.get(branch);
  if (tip === undefined || tip === ledger?.tip) return ledger;

  const knownLength = view.knownLengths.get(branch);
  const isViewFresh = knownLength === ledger?.length;
  const position = ledger?.positionOf(tip);
  if (ledger && position !== undefined && !isViewFresh) {
    if (knownLength !== undefined && position >= knownLength) return ledger;
    throw new NeedsFreshTips(branch, ledger.length);
  }

  const accepted = await ledgers.store.acceptedOn(branch, ledger?.tip);
  const exact = accepted.filter((push) => push.tip === tip);
  const winner = exact.find(({ pusher }) => landed && pusher === landed.pusher) ?? exact[0];
  if (winner) return ledgers.append(branch, ledger, winner);

  // A push that the gate never judged, such as one let through at the deadline, still has a known pusher.
  const isReported = landed?.updates.some((it) => it.branch === branch && it.old === ledger?.tip && it.tip === tip);
  const facts = ledger && isReported ? { ...landed, time: Date.now() } : undefined;
  return alongMainline(session, { branch, base: ledger?.tip, tip }, async (commits) => {
    if (ledger && commits[0]?.forced && !isViewFresh) throw new NeedsFreshTips(branch, ledger.length);
    // If these commits change `pins`, a reread follows. A first read spares itself that by looking at the tip.
    const { pins } =
      policy ??
      (ledger ? policyInForce(ledger.policy, basePolicy).policy : await policyAt(session.repository, tip, basePolicy));
    return appendUnrecorded(session, branch, { ledger, tip, commits, accepted, facts, customPins: pins });
  });
}

/** The commits between a ledger's tip and the host's. */
interface Unrecorded {
  ledger: Ledger | undefined;
  tip: string;
  commits: MainlineCommit[];
  accepted: AcceptedPush[];
  facts: PushFacts | undefined;
  customPins: CustomPin[];
}

async function appendUnrecorded(
  session: RepoSession,
  branch: string,
  unrecorded: Unrecorded,
): Promise<Ledger | undefined> {
  const { reader, repository } = session;
  const { ledgers } = session.handle;
  const { customPins, commits } = unrecorded;
  const options = { ...session.gapsFor(unrecorded.ledger?.tip, unrecorded.tip), customPins };
  const readWith = { customPinsId: customPinsId(customPins) };
  let { ledger } = unrecorded;

  const indexOf = ({ tip }: AcceptedPush): number => commits.findIndex(({ commit }) => commit === tip);
  const first = unrecorded.accepted.find((push) => indexOf(push) >= 0);
  if (first) {
    ledger = await ledgers.append(branch, ledger, first);
    commits.splice(0, indexOf(first) + 1);
  } else if (!ledger) {
    const shared = await sharedStart(session, branch, commits);
    if (shared) ledger = await ledgers.append(branch, undefined, { origin: shared.origin, steps: [], ...readWith });
    commits.splice(0, shared?.commits ?? 0);
  }
  const lacksOldTip = commits[0]?.forced && commits[0].previous === undefined;
  for await (const read of reader.stream(repository, commits, options)) {
    const found = unrecorded.facts ? asUnjudged(asPushed(read, unrecorded.facts)) : asFound(read, Date.now());
    let steps = await withAttribution(ledgers.store, found);
    if (ledger && lacksOldTip && steps[0]) steps = [comparedWithLedger(steps[0], ledger)];
    else if (ledger && unrecorded.ledger) steps = markRestored(await withParents(repository, steps), ledger);
    ledger = await ledgers.append(branch, ledger, { steps, ...readWith });
  }
  return ledger;
}

interface SharedStart {
  origin: BranchOrigin;
  /** How many of the branch's commits that covers. */
  commits: number;
}

/** Finds the history shared with another branch's ledger. Reusing it saves reading it twice, and keeps its pushers. */
async function sharedStart(
  { handle: { ledgers } }: RepoSession,
  branch: string,
  commits: MainlineCommit[],
): Promise<SharedStart | undefined> {
  const others = new Map<string, Ledger>();
  for (const name of await ledgers.store.branches()) {
    const ledger = name === branch ? undefined : await ledgers.get(name);
    if (ledger) others.set(name, ledger);
  }
  return takingTurns(lastShared(commits, others));
}

function* lastShared(commits: MainlineCommit[], others: Map<string, Ledger>): Work<SharedStart | undefined> {
  for (let count = others.size === 0 ? 0 : commits.length; count > 0; count--) {
    const forkPoint = forkPointAt(commits[count - 1]?.commit ?? "", others);
    if (forkPoint) return { origin: { branch: forkPoint.branch, position: forkPoint.position }, commits: count };
    yield;
  }
  return undefined;
}
