import { setTimeout as sleep } from "node:timers/promises";
import { actionsOn } from "../../core/actions/types.ts";
import { UserError } from "../../core/errors.ts";
import type { Database } from "../../infra/store/database.ts";
import { findDecisionRow } from "../../infra/store/decision-store.ts";
import { isUnguarded } from "../../infra/store/link-store.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import { takingTurns } from "../../infra/turns.ts";
import { showMovedHolds } from "../alerts/pin-table.ts";
import { type RepoState, storedState } from "../gate/repo-state.ts";
import { storedProvenance } from "../gate/stored-provenance.ts";
import type { RepoHandle, Repositories } from "../history/repositories.ts";
import { namesFor, storedName } from "../queries/repository-names.ts";
import type { ActionName, ActionRequest } from "../queries/schemas/actions.ts";
import { planAllowance } from "./allowances.ts";
import { planHoldMove } from "./holds.ts";
import { planLock, planUnlock } from "./locks.ts";
import { type ActionPlan, NothingToActOn, type Situation } from "./plan.ts";
import { targetedPins } from "./targeted-pins.ts";

const REPORT_POLL_MS = 50;
/** An accepted push that has not been reported by then may have been refused by another hook. */
const REPORT_WAIT_MS = 3000;

export type NamedRequest = { [Name in ActionName]: { name: Name; request: ActionRequest<Name> } }[ActionName];

/** Loads what an action is about, as far as the viewer may see it, and works out what the action changes. */
export async function planAction(
  repositories: Repositories,
  viewer: Viewer,
  { name, request }: NamedRequest,
  who: Pick<Situation, "by" | "time">,
): Promise<{ repository: string; plan: ActionPlan }> {
  const names = await namesFor(viewer);
  if (name === "allow") {
    const decision = await findDecisionRow(viewer, request.decision);
    if (!decision) {
      throw new NothingToActOn(
        `Found no decision "${request.decision}". It may be past the retention, or in a repository that you may not act in.`,
      );
    }
    const repository = await repositoryFor(viewer, request.repository ?? decision.repository);
    if (repository !== decision.repository)
      throw new UserError(
        `That decision is in ${names.shortName(decision.repository)}, not in ${names.shortName(repository)}.`,
      );
    return { repository, plan: planAllowance(who, request, decision) };
  }
  const { database } = viewer;
  const repository = await repositoryFor(viewer, request.repository);
  if (name === "lock" && (await isUnguarded(database, await findRepository(database, repository)))) {
    throw new UserError(
      `${names.shortName(repository)} is no longer guarded, so a lock would stop nothing. "highwater status" says why.`,
    );
  }
  const plan = await repositories.use(repository, async (handle) => {
    const state = await settledState(database, handle);
    const situation = { ...who, state, standing: await handle.ledgers.store.actions.since(who.time) };
    if (name === "lock") return planLock(situation, request);
    if (name === "unlock") return planUnlock(situation, request);
    return holdMoveFor(database, handle, situation, { ...request, repository });
  });
  return { repository, plan };
}

/** A script may act straight after its push, which the host reports in the background. */
async function settledState(database: Database, handle: RepoHandle): Promise<RepoState> {
  await handle.ledgers.refresh();
  const began = Date.now();
  for (; ; await sleep(REPORT_POLL_MS)) {
    const state = await storedState(database, handle);
    const accepted = await Promise.all(
      [...state.ledgers].map(([branch, { tip }]) => handle.ledgers.store.acceptedOn(branch, tip)),
    );
    const isAwaited = accepted.flat().some(({ time }) => time <= began && Date.now() - time < REPORT_WAIT_MS);
    // Recording a push also takes it off that list, so the state is read once more.
    if (!isAwaited) return storedState(database, handle);
  }
}

async function repositoryFor(viewer: Viewer, text: string): Promise<string> {
  const found = await storedName(viewer, text);
  if (found !== undefined) return found;
  throw new NothingToActOn(`Found no repository named "${text}" that you may act in. "highwater status" lists them.`);
}

async function holdMoveFor(
  database: Database,
  handle: RepoHandle,
  situation: Situation,
  request: ActionRequest<"unhold">,
): Promise<ActionPlan> {
  const { state, standing, time } = situation;
  const { pins } = targetedPins(state, request);
  const placed = pins.map(({ event }) => event.pin);
  const { provenance } = await storedProvenance(handle, state, placed);
  const plan = await takingTurns(planHoldMove(situation, request, pins, provenance));
  const common = {
    database,
    repository: handle.name,
    policy: state.policy,
    provenance,
    lease: { confirm: async () => {} },
  };
  const show = async (): Promise<void> => {
    for (const [branch, ledger] of state.ledgers) {
      const actions = actionsOn(branch, [...standing, ...(plan.save ?? [])]);
      await showMovedHolds({ ...common, branch, ledger, actions }, time);
    }
  };
  return { ...plan, show };
}
