import { isDeepStrictEqual } from "node:util";
import { actionsOn } from "../../core/actions/types.ts";
import { groupBy } from "../../core/group-by.ts";
import type { Jobs, Lease } from "../../infra/jobs/jobs.ts";
import { untilIdle } from "../../infra/process.ts";
import type { Registries } from "../../infra/registry/registries.ts";
import type { AlertStore, NewAlert } from "../../infra/store/alert-store.ts";
import type { Database } from "../../infra/store/database.ts";
import {
  deleteImageWatch,
  type ImageWatch,
  imageWatches,
  saveImageWatch,
} from "../../infra/store/image-watch-store.ts";
import { isUnguarded } from "../../infra/store/link-store.ts";
import { findRepository, repositoryNames } from "../../infra/store/repository-store.ts";
import { watchProgress } from "../../infra/store/watch-store.ts";
import { takingTurns } from "../../infra/turns.ts";
import { prepareJudge } from "../gate/prepare-judge.ts";
import { storedState } from "../gate/repo-state.ts";
import { storedProvenance } from "../gate/stored-provenance.ts";
import type { Repositories } from "../history/repositories.ts";
import { syncAlerts } from "./clearing.ts";
import { behindAlerts, type FollowedPin, findLags, followedPins, type Lag } from "./lags.ts";
import { type Listing, TagLister } from "./tag-lister.ts";

interface BehindDeps {
  database: Database;
  jobs: Jobs;
  repositories: Repositories;
  registries: Registries;
  alertsOf(repository: string): AlertStore;
}

/** Its key is a repository's name. */
const BEHIND_JOB = "behind";
const LISTINGS_PER_PERIOD = 4;
const MAX_CACHED_MS = 60_000;
/** The job runs once for a burst of pushes, and not while a service that has just started loads what pushes need. */
const DELAY_MS = { push: 1000, start: 60_000 };
const PUSHES_FIRST_MS = 500;
const NEVER_ASKED: ImageWatch = { asked: 0, listed: 0, firstSeen: new Map() };

/** Raises and clears the alert `behind`. It has a job of its own, so that a slow registry delays no other alert. */
export class BehindWatcher {
  private readonly lister: TagLister;
  /** The time between two listings of an image. */
  private readonly interval: number;

  constructor(
    private readonly deps: BehindDeps,
    private readonly behindAfter: number,
  ) {
    this.interval = Math.ceil(behindAfter / LISTINGS_PER_PERIOD);
    this.lister = new TagLister(deps.registries, Math.min(this.interval / 2, MAX_CACHED_MS));
  }

  private get isOn(): boolean {
    return this.deps.registries.allowsAny;
  }

  async start(): Promise<void> {
    const { jobs, database } = this.deps;
    // Also with no registry allowed: a job from when one was then clears its alerts, and ends.
    jobs.define({ name: BEHIND_JOB, concurrency: 4, run: ({ key }, lease) => this.run(key, lease) });
    for (const name of this.isOn ? await repositoryNames(database) : []) await this.schedule(name, DELAY_MS.start);
  }

  stop(): void {
    this.lister.stop();
  }

  async schedule(repository: string, delay: number = DELAY_MS.push): Promise<void> {
    if (this.isOn)
      await this.deps.jobs.add(BEHIND_JOB, repository, undefined, Date.now() + Math.min(delay, this.interval));
  }

  /** Returns when an image is next due to be listed. */
  private async run(repository: string, lease: Lease): Promise<number | undefined> {
    const { database } = this.deps;
    await untilIdle(PUSHES_FIRST_MS);
    const watches = await imageWatches(database, repository);
    let pinsByImage = await this.pinsByImage(repository);
    const dueOf = (image: string): number => this.dueAt(watches.get(image) ?? NEVER_ASKED);
    const due = [...pinsByImage.keys()].filter((image) => dueOf(image) <= Date.now());
    const listings = await this.lister.list(due.sort((a, b) => dueOf(a) - dueOf(b)));
    if (this.lister.isStopped) return Date.now();
    // A pin may have caught up while the registry was being asked.
    if (listings.size > 0) pinsByImage = await this.pinsByImage(repository);

    const overdue: Lag[][] = [];
    let next: number | undefined;
    for (const [image, pins] of pinsByImage) {
      const stored = watches.get(image) ?? NEVER_ASKED;
      const { lags, watch } = await compare(pins, stored, listings.get(image));
      // Only a listing shows that a tag is still there, so time alone raises nothing.
      overdue.push(lags.filter(({ since }) => since + this.behindAfter <= watch.listed));
      next = Math.min(next ?? Number.POSITIVE_INFINITY, this.dueAt(watch));
      if (isDeepStrictEqual(watch, stored)) continue;
      await lease.confirm();
      await saveImageWatch(database, repository, image, watch);
    }
    for (const image of watches.keys())
      if (!pinsByImage.has(image)) await deleteImageWatch(database, repository, image);
    await this.replaceAlerts(repository, behindAlerts(overdue.flat()), lease);
    return next;
  }

  /** The pins that Flux follows on the guarded branches, and whose registry is allowed. */
  private async pinsByImage(repository: string): Promise<Map<string, FollowedPin[]>> {
    const { database, repositories, registries } = this.deps;
    const row = await findRepository(database, repository);
    if (!this.isOn || row?.forgotten || (await isUnguarded(database, row))) return new Map();
    return repositories.use(repository, async (handle) => {
      await handle.ledgers.refresh();
      const state = await storedState(database, handle);
      const { policy, ledgers } = state;
      const pins: FollowedPin[][] = [];
      const standing = await handle.ledgers.store.actions.since(Date.now());
      // A branch that is still being read has no progress yet.
      for (const { branch, isDeleted } of await watchProgress(database, [repository])) {
        const ledger = ledgers.get(branch);
        if (!ledger || isDeleted) continue;
        const actions = actionsOn(branch, standing);
        const sources = { actions: async () => ({ known: true, value: actions }) as const };
        const judge = await prepareJudge({ ledger, policy, sources }, []);
        pins.push((await takingTurns(followedPins(branch, ledger, policy))).map((it) => ({ ...it, actions, judge })));
      }
      const allowed = pins.flat().filter(({ choice }) => registries.allows(choice.image));
      const placed = allowed.map(({ event }) => event.pin);
      const { provenance } = await storedProvenance(handle, state, placed);
      for (const followed of allowed) followed.provenance = provenance;
      return groupBy(allowed, ({ choice }) => choice.image);
    });
  }

  /** After the usual interval, or sooner if the oldest tag's time is up. */
  private dueAt({ asked, firstSeen }: ImageWatch): number {
    const deadline =
      [...firstSeen.values()].reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY) + this.behindAfter;
    return deadline > asked ? Math.min(deadline, asked + this.interval) : asked + this.interval;
  }

  private async replaceAlerts(repository: string, current: NewAlert[], lease: Lease): Promise<void> {
    const alerts = this.deps.alertsOf(repository);
    const open = (await alerts.open()).filter(({ event }) => event === "behind");
    await syncAlerts(alerts, { open, current }, lease, (alert) => {
      const { branch, changes: [change] = [] } = alert.details;
      const cleared = `${change?.image} no longer counts as behind on ${branch}: it has caught up, or the higher tag is gone, kept out or no longer watched.`;
      return alerts.clear(alert, cleared);
    });
  }
}

/** Without a new list, the pins are compared with the tags that are remembered. */
async function compare(
  pins: FollowedPin[],
  stored: ImageWatch,
  listing: Listing | undefined,
): Promise<{ lags: Lag[]; watch: ImageWatch }> {
  const { asked = stored.asked, answer } = listing ?? {};
  const isKnown = answer !== undefined && answer.outcome !== "unknown";
  const listed = answer?.outcome === "present" ? answer.value : [];
  const tags = isKnown ? listed : [...stored.firstSeen.keys()];
  const now = isKnown ? asked : Date.now();
  const { lags, firstSeen } = await takingTurns(findLags(pins, tags, stored.firstSeen, now));
  return { lags, watch: { asked, listed: isKnown ? asked : stored.listed, firstSeen } };
}
