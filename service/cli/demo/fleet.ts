import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { GitError, git, outputOf, startGit } from "../../infra/git/run.ts";

const OWNER = "ghcr.io/acme";
export const IMAGE = `${OWNER}/web`;
const manifestOf = (app: string): string => `apps/${app}/deployment.yaml`;
const MANIFEST = manifestOf("web");
/** They make the hashes the same in every run. A random one may be all digits, and so read as a build number. */
const FIXED_DATES = { GIT_AUTHOR_DATE: "2025-01-01T12:00:00Z", GIT_COMMITTER_DATE: "2025-01-01T12:00:00Z" };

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
    await commit(clone, writer, files, message);
    return push(clone, writer);
  }

  /** Pushes one commit of source code for each message, and returns their short hashes. */
  async develop(writer: string, messages: string[]): Promise<string[]> {
    const clone = await this.cloneAtTip(writer);
    const hashes: string[] = [];
    for (const message of messages) {
      await commit(clone, writer, { "src/main.js": `// ${message}\n` }, message, FIXED_DATES);
      hashes.push((await git(undefined, ["-C", clone, "rev-parse", "--short=7", "HEAD"])).trim());
    }
    await git(undefined, ["-C", clone, "push", "--quiet", "origin", "HEAD:refs/heads/main"]);
    return hashes;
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

async function commit(
  clone: string,
  writer: string,
  files: Record<string, string>,
  message: string,
  env: Record<string, string> = {},
): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(clone, path)), { recursive: true });
    writeFileSync(join(clone, path), content);
  }
  const identity = ["-c", `user.name=${writer}`, "-c", `user.email=${writer}@example.com`];
  await git(undefined, ["-C", clone, "add", "--all"]);
  await git(undefined, ["-C", clone, ...identity, "commit", "--quiet", "--message", message], { env });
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
