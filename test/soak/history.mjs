// The branch's steps as git tells them. Force pushes drop commits from its history, so this follows its reflog.
import { EMPTY } from "./model/values.mjs";
import { must } from "./process.mjs";

/** A diff of each file that changed ends in its new tag, or in none if it was emptied. */
function changesIn(patch) {
  const files = patch.split(/^diff --git a\//m).slice(1);
  const pairs = files.map((diff) => [diff.split(".yaml")[0], /^\+ +image: \S+:(\S+)$/m.exec(diff)?.[1] ?? EMPTY]);
  return Object.fromEntries(pairs.filter(([name]) => name !== ".highwater"));
}

/** Gives every move of the ref, and every step as `{commit, changes}`, oldest first. */
export async function readHistory(host) {
  const git = (args, input) => must("git", ["--git-dir", host.local, ...args], `${input.join("\n")}\n`);
  const moves = host.moves();
  await host.fetch();
  const tips = moves.map(({ tip }) => tip);
  const lines = (await git(["rev-list", "--parents", "--stdin"], tips)).split("\n");
  const parents = new Map(lines.map((line) => line.split(" ", 2)));
  const pairs = moves.flatMap(({ old, tip }) => {
    const line = [];
    let commit = tip;
    for (; commit && commit !== old; commit = parents.get(commit)) line.push([commit, parents.get(commit)]);
    return commit === old ? line.reverse() : [[tip, old]];
  });
  const args = ["diff-tree", "--stdin", "--root", "--always", "-p", "-U0", "--format=%x00%H"];
  const asked = pairs.map((pair) => pair.join(" ").trim());
  const patches = (await git(args, asked)).split("\0").slice(1);
  return { moves, steps: patches.map((patch) => ({ commit: patch.slice(0, 40), changes: changesIn(patch) })) };
}
