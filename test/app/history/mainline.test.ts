import { join } from "node:path";
import { expect, test } from "vitest";
import { mainline } from "../../../service/app/history/mainline.ts";
import { Repository } from "../../../service/infra/git/repository.ts";
import { OPERATOR, Repo } from "../../support/repo.ts";

/** `theirs` was on the branch, and a pull put `mine` before it as the first parent. */
async function pulled(subject) {
  const repo = await Repo.create();
  const root = await repo.commit(OPERATOR, {});
  const tree = await repo.git(["rev-parse", "HEAD^{tree}"]);
  const commit = (message, ...parents) =>
    repo.git(["commit-tree", tree, "-m", message, ...parents.flatMap((it) => ["-p", it])]);
  const [mine, theirs] = [await commit("Revert mine", root), await commit("Theirs", root)];
  const merge = await commit(subject, mine, theirs);
  const read = async (range) => {
    const repository = new Repository(join(repo.work, ".git"));
    return mainline(repository, { tip: merge, ...range }).finally(() => repository.close());
  };
  return { root, mine, theirs, merge, commit, read };
}

test.each([
  ["Merge branch 'main' of example.test:ops/fleet", "main", "theirs"],
  ["Merge branch 'main' of https://example.test/ops/fleet into fix", "main", "theirs"],
  ["Merge remote-tracking branch 'origin/main'", "main", "theirs"],
  ["Merge remote-tracking branch 'refs/remotes/origin/main' into fix", "main", "theirs"],
  ["Merge remote-tracking branch 'origin/release/1'", "release/1", "theirs"],
  ["Merge remote-tracking branch 'origin/old/main'", "main", "mine"],
  ["Merge branch 'main' of example.test:ops/fleet into release/1", "release/1", "mine"],
  ["Merge branch 'main'", "main", "mine"],
  ["Merge pull request #7 from ops/main", "main", "mine"],
])("%s, on %s, leads through %s", async (subject, branch, side) => {
  const history = await pulled(subject);
  const { root, merge, read } = history;
  const commits = async (base) => (await read({ branch, base })).map(({ commit }) => commit);
  expect(await commits(undefined)).toEqual([root, history[side], merge]);
  expect(await commits(root)).toEqual([history[side], merge]);
});

test("a pull's merge brings the puller's commits", async () => {
  const { mine, theirs, merge, read } = await pulled("Merge remote-tracking branch 'origin/main'");
  expect((await read({ branch: "main" })).at(-1)).toEqual({ commit: merge, previous: theirs, brought: [mine] });
});

test("what a branch shares with the default branch is read as the default branch's", async () => {
  const { root, theirs, merge, commit, read } = await pulled("Merge remote-tracking branch 'origin/main'");
  const [tip, later] = [await commit("On the release", merge), await commit("On main", merge)];
  const commits = await read({ branch: "release/1", tip, defaultBranch: { name: "main", tip: later } });
  expect(commits.map((it) => it.commit)).toEqual([root, theirs, merge, tip]);
});
