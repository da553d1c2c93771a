import { groupBy } from "../../core/group-by.ts";
import { addressOf, type Ledger } from "../../core/ledger/ledger.ts";
import type { Step } from "../../core/ledger/step.ts";
import { isIgnored } from "../../core/policy/settings.ts";
import type { Policy, Writer } from "../../core/policy/types.ts";
import type { Commit } from "../../infra/git/commit.ts";
import { MissingObjects } from "../../infra/git/repository.ts";
import type { IntakeProgress, PinUpdate } from "../../infra/store/autocommit-store.ts";
import { findForkPoint } from "../gate/fork-point.ts";
import { readPushed } from "../gate/judge-commits.ts";
import { type CommitSource, NeedsObjects } from "../gate/session.ts";
import { type IntakeReport, isRepeat, type PushPlace, placePush } from "./intake-order.ts";
import { netUpdates, type TracedUpdate } from "./updates.ts";

/** A reported push, with its place on the branch. */
export interface LocatedPush extends Omit<IntakeReport, "time">, PushPlace {
  author: Writer;
  /** Where its changes start. Absent for a new branch, or if the host no longer has that commit. */
  start: string | undefined;
  /** The latest push read before it. Absent if there is none, or if the host no longer has its tip. */
  latest: IntakeProgress | undefined;
}

/** Updates that one author made at one time. */
export interface PushPart {
  commit: string;
  author: Writer;
  time: number;
  /** The latest commit of the target that they were made on top of. */
  base: string;
  updates: PinUpdate[];
}

/** Undefined if the push has been read before, or if the host no longer has it. */
export async function locatePush(
  source: CommitSource,
  report: IntakeReport,
  seen: IntakeProgress | undefined,
): Promise<LocatedPush | undefined> {
  if (seen && isRepeat(report, seen)) return undefined;
  const [commit, old, latest] = await findCommits(source, [report.tip, report.old, seen?.tip]);
  if (!commit) return undefined;
  // Usually a push starts where the latest ended, and git need not be asked.
  const other = latest?.id === report.old ? undefined : latest?.id;
  const isBehind = other !== undefined && (await contains(source, other, commit.id));
  const isAhead = other !== undefined && !isBehind && (await contains(source, commit.id, other));
  const time = report.time ?? Math.min(commit.time, Date.now());
  const place = placePush({ ...report, time, isBehind, isAhead }, seen);
  const start = report.old && (old ?? latest)?.id;
  return { ...report, ...place, author: commit.author, start, latest: latest && seen };
}

/** A commit is undefined only if the host lacks it too. */
async function findCommits(source: CommitSource, ids: (string | undefined)[]): Promise<(Commit | undefined)[]> {
  const commits = await Promise.all(ids.map((id) => (id ? source.repository.findCommit(id) : undefined)));
  const objects = ids.flatMap((id, index) => {
    if (!id || commits[index]) return [];
    const { whole, absent } = source.gapsFor(id, id);
    return whole || absent?.includes(id) ? [] : [id];
  });
  if (objects.length > 0) throw new NeedsObjects({ objects });
  return commits;
}

/** Whether `commit` is `tip` or one of its ancestors. Unlike `git merge-base`, this notices a gap in a mirror. */
export async function contains({ repository }: CommitSource, tip: string, commit: string): Promise<boolean> {
  try {
    return tip === commit || (await repository.graph(commit, [tip])).size === 0;
  } catch (error) {
    throw error instanceof MissingObjects ? new NeedsObjects(error.lack) : error;
  }
}

/** Reads what pushes to an intake branch offer to one target. */
export class IntakeBranch {
  constructor(
    private readonly source: CommitSource,
    private readonly target: Ledger,
    private readonly policy: Policy,
  ) {}

  /** A push's own updates. Of a late one, those are left out that its pusher has replaced since. */
  async partOf({ start, tip, author, time, isLate, pusher, latest, declared }: LocatedPush): Promise<PushPart> {
    const { base, traced } = await this.read(start, tip);
    const isFollowed = isLate && latest && latest.pusher === pusher && traced.length > 0;
    const later = isFollowed ? (await this.read(tip, latest.tip)).traced : [];
    const replaced = new Set(later.map(({ update }) => addressOf(update.before)));
    const updates = traced
      .map(({ update }) => ({ ...update, declared: update.declared ?? declared }))
      .filter(({ after }) => !replaced.has(addressOf(after)));
    return { commit: tip, author, time, base, updates };
  }

  /** The updates between the latest push read and this one. Only their commits' dates tell when they were made. */
  async unreportedBefore({ start, time: end, isLate, latest }: LocatedPush): Promise<PushPart[]> {
    if (isLate || !start || (latest && (await contains(this.source, latest.tip, start)))) return [];
    const { base, traced } = await this.read(latest?.tip, start);
    return [...groupBy(traced, ({ step }) => step.commit)].map(([commit, own]) => {
      const { writer: author, time: date } = (own[0] as TracedUpdate).step;
      const time = Math.min(Math.max(date, (latest?.time ?? 0) + 1), end - 1);
      return { commit, author, time, base, updates: own.map(({ update }) => update) };
    });
  }

  /** The commits of a push that give a pin its value. */
  async commitsOf({ start, tip }: LocatedPush): Promise<string[]> {
    return (await this.read(start, tip)).traced.map(({ step }) => step.commit);
  }

  /**
   * The branch's changes at `tip` since it forked from the target, without those that it had at `start`. Flux keeps
   * pushing to its old branch, so the earlier changes may be long out of date.
   */
  private async read(start: string | undefined, tip: string): Promise<{ base: string; traced: TracedUpdate[] }> {
    const { source, target } = this;
    const fork = await findForkPoint(source.repository, tip, new Map([["", target]]), target.tip ? [target.tip] : []);
    const base = fork?.ledger.tip;
    // It shares no history with the target.
    if (!base) return { base: "", traced: [] };
    if (start === undefined || start === base) return { base, traced: await this.updates(base, tip) };
    if ((await contains(source, start, base)) && (await contains(source, tip, start))) {
      return { base, traced: await this.updates(start, tip) };
    }
    // The branch was rebuilt or has merged the target, so the difference includes the target's own changes.
    const changes = (await this.steps(start, tip, true)).flatMap((step) => step.changes);
    const touched = new Set(changes.flatMap(({ after }) => (after ? [addressOf(after)] : [])));
    const all = await this.updates(base, tip);
    return { base, traced: all.filter(({ update }) => touched.has(addressOf(update.after))) };
  }

  private async updates(from: string, to: string): Promise<TracedUpdate[]> {
    const steps = await this.steps(from, to, false);
    const traced = netUpdates(steps);
    // A pin that a commit on the way lacked, as when its file did not parse, shows only in the whole difference.
    const whole = steps.length > 1 ? netUpdates(await this.steps(from, to, true)) : traced;
    const byAddress = new Map(traced.map((it) => [addressOf(it.update.after), it]));
    return whole
      .map((it) => byAddress.get(addressOf(it.update.after)) ?? it)
      .filter(({ update }) => !isIgnored(this.policy, update.after.file));
  }

  private steps(from: string, to: string, isForced: boolean): Promise<Step[]> {
    return readPushed(this.source, from, to, this.policy.pins, { limit: Number.POSITIVE_INFINITY, isForced });
  }
}
