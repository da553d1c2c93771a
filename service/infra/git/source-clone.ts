import { existsSync } from "node:fs";
import { join } from "node:path";
import { collectGarbage, needsCompacting } from "./compact.ts";
import { Mirror } from "./mirror.ts";
import { ALL_BRANCHES, fetchFrom, type Remote, remoteFormat } from "./remote.ts";
import { askGit, git } from "./run.ts";

/** Git filters only what comes from a remote with a name. */
const REMOTE = "source";
/** With the star, a remote whose HEAD names no branch is no error. */
const REMOTE_HEAD = "+HEAD*:refs/default/HEAD*";
const USUAL_DEFAULTS = ["refs/heads/main", "refs/heads/master"];

/** The commits at a source's branches. */
export interface SourceTips {
  all: string[];
  /** Where the default branch is, and where it was before it was rewritten. */
  defaults: string[];
}

/** The path of a source on this machine. */
export function localPathOf(url: string): string | undefined {
  return url.startsWith("file://")
    ? decodeURIComponent(url.slice("file://".length))
    : /^\//.test(url)
      ? url
      : undefined;
}

async function refsIn(gitDir: string, prefixes: string[]): Promise<Map<string, string>> {
  const listing = await git(gitDir, ["for-each-ref", "--format=%(refname) %(objectname)", ...prefixes]);
  return new Map(listing.split("\n").flatMap((line) => (line ? [line.split(" ") as [string, string]] : [])));
}

/** The tips of a repository that is read where it is. A clone's default branch is that of its origin. */
export async function tipsInPlace(gitDir: string): Promise<SourceTips> {
  const refs = await refsIn(gitDir, ["refs/heads/", "refs/remotes/"]);
  const origin = await askGit(gitDir, ["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
  const own =
    origin?.replace("refs/remotes/origin/", "refs/heads/") ??
    (await askGit(gitDir, ["symbolic-ref", "--quiet", "HEAD"]));
  const isBare = (await askGit(gitDir, ["config", "--type=bool", "core.bare"])) === "true";
  // In a work tree, HEAD is only what is checked out.
  const names = origin || isBare ? [own, ...USUAL_DEFAULTS] : [...USUAL_DEFAULTS, own];
  const main = names.find((name) => name && refs.has(name)) ?? "";
  const tracking = origin ?? main.replace("refs/heads/", "refs/remotes/origin/");
  return { all: [...refs.values()], defaults: [main, tracking].flatMap((name) => refs.get(name) ?? []) };
}

/** A copy of a source's commits, without their files where the server can leave those out. */
export class SourceClone {
  constructor(
    readonly path: string,
    private readonly url: string,
  ) {}

  get exists(): boolean {
    return existsSync(join(this.path, "HEAD"));
  }

  async fetch(signal: AbortSignal): Promise<void> {
    const settings = [
      [`remote.${REMOTE}.url`, this.url],
      // A redirect could lead anywhere, and would take the credentials along.
      ["http.followRedirects", "false"],
      ...(localPathOf(this.url)
        ? [[`remote.${REMOTE}.uploadpack`, "git -c uploadpack.allowFilter=true upload-pack"]]
        : []),
    ];
    const remote: Remote = { url: REMOTE, settings, signal };
    if (!this.exists) await new Mirror(this.path, await remoteFormat(remote)).ensure();
    await fetchFrom(this.path, remote, [REMOTE_HEAD, ...ALL_BRANCHES], ["--filter=tree:0", "--no-recurse-submodules"]);
  }

  /** The first of `defaults` is the present tip. */
  async tips(): Promise<SourceTips> {
    const refs = await refsIn(this.path, ["refs/"]);
    const [present] = ["refs/default/HEAD", ...USUAL_DEFAULTS].flatMap((name) => refs.get(name) ?? []);
    const former = [...refs].flatMap(([name, id]) => (name.startsWith("refs/former/") ? [id] : []));
    return { all: [...refs.values()], defaults: present ? [present, ...former] : former };
  }

  /** Keeps the commits of a tip that the default branch has lost. */
  async keep(tip: string): Promise<void> {
    await git(this.path, ["update-ref", `refs/former/${tip}`, tip]);
  }

  /** Each fetch that brings something leaves a pack. */
  async repack(): Promise<void> {
    const mirror = new Mirror(this.path, "sha1");
    if (await needsCompacting(mirror)) await collectGarbage(mirror);
  }

  discard(): Promise<void> {
    return new Mirror(this.path, "sha1").discard();
  }
}
