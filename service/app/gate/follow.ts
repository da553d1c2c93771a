import { withAttribution } from "../../core/ledger/attribution.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import { asFound, asPushed, asUnjudged, type PushFacts } from "../../core/ledger/step.ts";
import type { AcceptedPush, BranchOrigin } from "../../infra/store/ledger-store.ts";
import type { MainlineCommit } from "../history/mainline.ts";
import { forkPointAt } from "./fork-point.ts";
import { alongMainline, NeedsFreshTips, type Push, type RepoSession } from "./session.ts";

/**
 * Brings a branch's ledger up to the tip that the host shows. This is the only way that anything is recorded as
 * landed. `landed` is a push that the host has just finished, if that is what it reports.
 */
export async function follow(visit: RepoSession, branch: string, landed?: Push): Promise<Ledger | undefined> {
  const { ledgers, view } = visit;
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
  return alongMainline(visit, ledger?.tip, tip, async (hops) => {
    if (ledger && hops[0]?.forced && !isViewFresh) throw new NeedsFreshTips(branch, ledger.length);
    return catchUp(visit, branch, { ledger, tip, hops, accepted, facts });
  });
}

interface Gap {
  ledger: Ledger | undefined;
  tip: string;
  hops: MainlineCommit[];
  accepted: AcceptedPush[];
  facts: PushFacts | undefined;
}

async function catchUp(visit: RepoSession, branch: string, gap: Gap): Promise<Ledger | undefined> {
  const { ledgers, reader, repository } = visit;
  const gaps = visit.gapsFor(gap.ledger?.tip, gap.tip);
  let { ledger, hops } = gap;

  const indexOf = ({ tip }: AcceptedPush): number => hops.findIndex(({ commit }) => commit === tip);
  const first = gap.accepted.find((push) => indexOf(push) >= 0);
  if (first) {
    ledger = await ledgers.append(branch, ledger, first);
    hops = hops.slice(indexOf(first) + 1);
  } else if (!ledger) {
    const shared = await sharedStart(visit, branch, hops);
    if (shared) ledger = await ledgers.append(branch, undefined, { origin: shared.origin, steps: [] });
    hops = hops.slice(shared?.hops ?? 0);
  }
  for await (const found of reader.stream(repository, hops, gaps)) {
    const steps = gap.facts ? asUnjudged(asPushed(found, gap.facts)) : asFound(found, Date.now());
    ledger = await ledgers.append(branch, ledger, { steps: await withAttribution(ledgers.store.attributions, steps) });
  }
  return ledger;
}

/** History that another branch's ledger already has need not be read twice, and keeps its pushers. */
async function sharedStart(
  { ledgers }: RepoSession,
  branch: string,
  hops: MainlineCommit[],
): Promise<{ origin: BranchOrigin; hops: number } | undefined> {
  const others = new Map<string, Ledger>();
  for (const name of await ledgers.store.branches()) {
    const ledger = name === branch ? undefined : await ledgers.get(name);
    if (ledger) others.set(name, ledger);
  }
  const index = others.size === 0 ? -1 : hops.findLastIndex(({ commit }) => forkPointAt(commit, others));
  const departure = forkPointAt(hops[index]?.commit ?? "", others);
  return departure && { origin: { branch: departure.branch, position: departure.position }, hops: index + 1 };
}
