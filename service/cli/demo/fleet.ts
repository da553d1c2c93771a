import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GitError, git, outputOf, startGit } from "../../infra/git/run.ts";

const OWNER = "ghcr.io/acme";
export const IMAGE = `${OWNER}/web`;
const manifestOf = (app: string): string => `apps/${app}/deployment.yaml`;
const MANIFEST = manifestOf("web");

export interface PushResult {
  isAccepted: boolean;
  /** All that git printed for the pusher. */
  output: string;
}

export function release(tag: string, app = "web"): Record<string, string> {
  const manifest = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${app}
spec:
  template:
    spec:
      containers:
        - name: ${app}
          image: ${OWNER}/${app}:${tag} # {"$imagepolicy": "flux-system:${app}"}
`;
  return { [manifestOf(app)]: manifest };
}

/** A bare GitOps repository, and a clone for each writer. */
export class Fleet {
  readonly gitDir: string;
  private readonly clones = new Map<string, string>();

  private constructor(private readonly folder: string) {
    this.gitDir = join(folder, "fleet.git");
  }

  static async create(folder: string): Promise<Fleet> {
    const fleet = new Fleet(folder);
    await git(undefined, ["init", "--quiet", "--bare", "--template=", "--initial-branch=main", fleet.gitDir]);
    return fleet;
  }

  /** Does what Flux does: checks out the tip, overwrites the files whatever they contain, and pushes. */
  async write(writer: string, files: Record<string, string>, message: string): Promise<PushResult> {
    const clone = await this.cloneAtTip(writer);
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(clone, path)), { recursive: true });
      writeFileSync(join(clone, path), content);
    }
    const identity = ["-c", `user.name=${writer}`, "-c", `user.email=${writer}@example.com`];
    await git(undefined, ["-C", clone, "add", "--all"]);
    await git(undefined, ["-C", clone, ...identity, "commit", "--quiet", "--message", message]);
    return push(clone, writer);
  }

  /** The tags that main has held, oldest first. */
  async history(): Promise<string[]> {
    const patches = await git(this.gitDir, ["log", "--reverse", "--patch", "--format=", "main", "--", MANIFEST]);
    return Array.from(patches.matchAll(/^\+ +image: \S+:(\S+)/gm), ([, tag = ""]) => tag);
  }

  private async cloneAtTip(writer: string): Promise<string> {
    const known = this.clones.get(writer);
    if (known) {
      await git(undefined, ["-C", known, "fetch", "--quiet"]);
      await git(undefined, ["-C", known, "reset", "--quiet", "--hard", "origin/main"]);
      return known;
    }
    const clone = join(this.folder, writer);
    await git(undefined, ["clone", "--quiet", "--template=", this.gitDir, clone]);
    this.clones.set(writer, clone);
    return clone;
  }
}

async function push(clone: string, pusher: string): Promise<PushResult> {
  const args = ["-C", clone, "push", "--quiet", "origin", "HEAD:refs/heads/main"];
  const child = startGit(undefined, args, { env: { HIGHWATER_PUSHER: pusher } });
  child.stdin.end();
  const chunks: Buffer[] = [];
  child.stderr.on("data", (chunk: Buffer) => chunks.push(chunk));
  try {
    await outputOf(child, "push");
    return { isAccepted: true, output: Buffer.concat(chunks).toString() };
  } catch (error) {
    if (error instanceof GitError) return { isAccepted: false, output: error.stderr };
    throw error;
  }
}
