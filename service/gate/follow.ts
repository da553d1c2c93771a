import type { Ledger } from "../history/ledger.ts";
import type { Hop } from "../history/mainline.ts";
import { asFound, asPushed, asUnjudged, type PushFacts } from "../history/step.ts";
import { withAttribution } from "../landing/own-commits.ts";
import type { AcceptedPush, Origin } from "../store/ledger-store.ts";
import { departureAt } from "./origin.ts";
import { alongMainline } from "./reading.ts";
import { NeedsFreshTips, type Push, type Visit } from "./types.ts";

/**
 * Brings a branch's ledger up to the tip that the host shows. This is the only way that anything is recorded as
 * landed. `landed` is a push that the host has just finished, if that is what it reports.
 */
export async function follow(visit: Visit, branch: string, landed?: Push): Promise<Ledger | undefined> {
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
  hops: Hop[];
  accepted: AcceptedPush[];
  facts: PushFacts | undefined;
}

async function catchUp(visit: Visit, branch: string, gap: Gap): Promise<Ledger | undefined> {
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
  { ledgers }: Visit,
  branch: string,
  hops: Hop[],
): Promise<{ origin: Origin; hops: number } | undefined> {
  const others = new Map<string, Ledger>();
  for (const name of await ledgers.store.branches()) {
    const ledger = name === branch ? undefined : await ledgers.get(name);
    if (ledger) others.set(name, ledger);
  }
  const index = others.size === 0 ? -1 : hops.findLastIndex(({ commit }) => departureAt(commit, others));
  const departure = departureAt(hops[index]?.commit ?? "", others);
  return departure && { origin: { branch: departure.branch, position: departure.position }, hops: index + 1 };
}
