import type { OwnCommits } from "../evidence/own-source.ts";
import { NeedsObjects, type RepoSession } from "./session.ts";

/** Each is one more object that the hook is asked for. */
const MAX_ASKED_HASHES = 200;

/** The guarded repository as a source, with `branch` at `tip`. `proposed` are commits that have not landed. */
export function ownCommitsOf(session: RepoSession, branch: string, tip: string, proposed: string[] = []): OwnCommits {
  const { repository, view } = session;
  const defaultTip = branch === view.defaultBranch ? tip : view.tips.get(view.defaultBranch);
  const { whole, absent = [] } = session.gapsFor(tip, tip);
  const own = { repository, defaults: defaultTip ? [defaultTip] : [], others: [tip, ...proposed] };
  if (whole) return own;
  return {
    ...own,
    // The hook first sends only the latest commits and the objects of these ids, which is quick for any history.
    async askForMore(hashes): Promise<void> {
      const wanted: string[] = [];
      for (const hash of hashes.slice(0, MAX_ASKED_HASHES)) {
        if (!absent.includes(hash) || (await repository.findCommit(hash))) wanted.push(hash);
      }
      if (wanted.length > 0)
        throw new NeedsObjects({ objects: wanted, ancestry: [...new Set([...own.defaults, tip])] });
    },
  };
}
