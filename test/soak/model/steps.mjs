// Cuts a push into the steps by which it is judged. A commit is `{id, parents, author, message, tags}`.
import { hasReason, WAYS, wayOf } from "./messages.mjs";
import { changesBetween } from "./values.mjs";

/** The commits behind `tip` that `base` lacks, oldest first. Writers put no merges among them. */
function broughtIn(base, tip) {
  const had = new Set();
  for (let commit = base; commit; commit = commit.parents[0]) had.add(commit);
  const commits = [];
  for (let commit = tip; commit && !had.has(commit); commit = commit.parents[0]) commits.unshift(commit);
  return commits;
}

/** Follows declaring commits from the branch's value to the one that lands. The weakest on the way counts. */
function wayAlong(commits, pin, [from, to], pusher) {
  const reached = new Map([[from, WAYS.length]]);
  for (const commit of commits) {
    const [before, after] = [commit.parents[0].tags[pin], commit.tags[pin]];
    const strength = WAYS.indexOf(wayOf(commit, pin, pusher));
    if (before === after || strength < 0 || !reached.has(before) || after === from) continue;
    reached.set(after, Math.min(strength, reached.get(before)));
  }
  return WAYS[reached.get(to)];
}

function stepOf(before, commit, { writer: pusher, option }) {
  const isForced = commit.parents[0] !== before;
  const isMerge = !isForced && commit.parents.length > 1;
  const commits = isForced || isMerge ? broughtIn(before, commit.parents[1] ?? commit) : [commit];
  const isAllDeclared = option || (isMerge && hasReason(commit));
  const changes = changesBetween(before, commit);
  const way = (pin) => {
    if (!before) return undefined;
    return isAllDeclared ? "explicit" : wayAlong(commits, pin, [before.tags[pin], changes[pin]], pusher);
  };
  return {
    commit: commit.id,
    shape: isForced ? "force push" : isMerge ? "merge" : "commit",
    writer: { id: `${commit.author.name} ${pusher.name}`, isBot: commit.author.isBot || pusher.isBot },
    changes,
    ways: Object.fromEntries(Object.keys(changes).map((pin) => [pin, way(pin)])),
  };
}

export function stepsOf(push) {
  const commits = broughtIn(push.base, push.tip);
  if (commits[0]?.parents[0] !== push.base || commits.length === 0) return [stepOf(push.base, push.tip, push)];
  return commits.map((commit) => stepOf(commit.parents[0], commit, push));
}
