import type { Replayed } from "../../app/gate/replay.ts";
import type { Finding } from "../../core/judge/finding.ts";
import type { PinEvent } from "../../core/ledger/ledger.ts";
import { setsValue } from "../../core/pin-state/value-change.ts";
import type { JudgedCommit } from "./replay-tally.ts";

/** The longest wait that `flap` imposes by default. Refusals further apart are separate episodes. */
const EPISODE_GAP = 24 * 60 * 60 * 1000;

/** Refused commits that share pins, each less than a day after the one before. */
export interface Episode {
  commits: JudgedCommit[];
  pins: Set<object | string>;
  start: number;
  end: number;
}

/** A refused downgrade, and how long the pin then kept the lower tag. */
export interface Downgrade {
  commit: JudgedCommit;
  finding: Finding;
  lasted: number;
  isCurrent: boolean;
}

function eventOf({ entry }: JudgedCommit, { file, pin }: Finding): PinEvent | undefined {
  return entry.events.find((event) => !event.deleted && event.pin.file === file && event.pin.key === pin);
}

export function episodesOf(refused: JudgedCommit[]): Episode[] {
  const episodes = new Set<Episode>();
  const latest = new Map<object | string, { episode: Episode; time: number }>();
  for (const commit of refused) {
    const { time } = commit.entry.step;
    const pins = commit.refusals.map((finding) => eventOf(commit, finding)?.identity ?? finding.file);
    const linked = pins.flatMap((pin) => {
      const last = latest.get(pin);
      return last && Math.abs(time - last.time) < EPISODE_GAP ? [last.episode] : [];
    });
    const [episode = { commits: [], pins: new Set<object | string>(), start: time, end: time }, ...others] = new Set(
      linked,
    );
    for (const other of others) {
      mergeEpisode(episode, other);
      episodes.delete(other);
      for (const pin of other.pins) {
        const last = latest.get(pin);
        if (last?.episode === other) last.episode = episode;
      }
    }
    mergeEpisode(episode, { commits: [commit], pins: new Set(pins), start: time, end: time });
    episodes.add(episode);
    for (const pin of pins) latest.set(pin, { episode, time });
  }
  for (const { commits } of episodes) commits.sort((a, b) => a.entry.position - b.entry.position);
  return [...episodes];
}

function mergeEpisode(episode: Episode, other: Episode): void {
  for (const commit of other.commits) episode.commits.push(commit);
  for (const pin of other.pins) episode.pins.add(pin);
  episode.start = Math.min(episode.start, other.start);
  episode.end = Math.max(episode.end, other.end);
}

/** The downgrades among `refused`, the longest-lasting first. One still in place is measured up to the last commit. */
export function downgradesOf(refused: JudgedCommit[], replayed: Replayed[]): Downgrade[] {
  const byEntry = new Map(refused.map((commit) => [commit.entry, commit]));
  const end = replayed.at(-1)?.entry.clock ?? 0;
  const open = new Map<object, Downgrade>();
  const downgrades: Downgrade[] = [];
  for (const { entry } of replayed) {
    for (const event of entry.events) {
      const ended = open.get(event.identity);
      if (!ended || !(event.deleted || setsValue(event))) continue;
      // A new digest leaves the tag as low as it was.
      if (!event.deleted && event.pin.tag === ended.finding.to) continue;
      ended.lasted = Math.max(0, entry.step.time - ended.commit.entry.step.time);
      ended.isCurrent = false;
      open.delete(event.identity);
    }
    const commit = byEntry.get(entry);
    if (!commit) continue;
    for (const finding of commit.refusals) {
      const event = finding.rule === "downgrade" && eventOf(commit, finding);
      if (!event) continue;
      const downgrade = { commit, finding, lasted: end - entry.step.time, isCurrent: true };
      open.set(event.identity, downgrade);
      downgrades.push(downgrade);
    }
  }
  return downgrades.sort((a, b) => b.lasted - a.lasted);
}
