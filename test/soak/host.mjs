import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { EMPTY } from "./model/values.mjs";
import { readOutput } from "./output.mjs";
import { must, run } from "./process.mjs";

const SETTINGS = { "receive.autogc": false, "receive.advertisePushOptions": true, "core.logAllRefUpdates": true };

const REFLOG = "logs/refs/heads/main";

const manifest = (pin, tag) =>
  `kind: Pod
metadata:
  name: ${pin}
spec:
  containers:
    - name: app
      image: registry.example/${pin}:${tag}
`;

export const objectPath = (gitDir, id) => join(gitDir, "objects", id.slice(0, 2), id.slice(2));

/** A guarded repository, and the one that its writers push from. Commits are written without starting git. */
export class Host {
  commits = new Map();
  /** How often it has been restored from a backup. */
  era = 0;
  /** The moves of the branch up to the last restore. */
  earlierMoves = [];

  static async create(folder, name, policy) {
    const paths = { bare: join(folder, `${name}.git`), local: join(folder, `${name}-writers.git`) };
    const host = Object.assign(new Host(), { name, policy, ...paths });
    for (const path of [host.bare, host.local]) await must("git", ["init", "-q", "--bare", "-b", "main", path]);
    for (const [key, on] of Object.entries(SETTINGS)) await must("git", ["-C", host.bare, "config", key, `${on}`]);
    return host;
  }

  tipId() {
    return readFileSync(join(this.bare, "refs/heads/main"), "utf8").trim();
  }

  tip() {
    return this.commits.get(this.tipId());
  }

  /** Every move of the branch, as `{old, tip, era}`. The first of each later era is a restore. */
  moves(gitDir = this.bare) {
    const lines = existsSync(join(gitDir, REFLOG)) ? readFileSync(join(gitDir, REFLOG), "utf8").match(/.+/g) : [];
    const ids = lines.map((line) => line.split(" ", 2).map((id) => (/^0+$/.test(id) ? undefined : id)));
    return [...this.earlierMoves, ...ids.map(([old, tip]) => ({ old, tip, era: this.era }))];
  }

  /** Copies the commits that only the service has made. */
  fetch(gitDir = this.bare) {
    const refspec = `+refs/heads/main:refs/seen/${gitDir === this.bare ? "main" : "lost"}`;
    return must("git", ["--git-dir", this.local, "-c", "gc.auto=0", "fetch", "-q", gitDir, refspec]);
  }

  /** Returns what restores the backup. Refs are copied before objects, since the service may push meanwhile. */
  backUp() {
    const [backup, lost] = [`${this.bare}.backup`, `${this.bare}.lost`];
    const copy = (part, skipped) =>
      cpSync(join(this.bare, part), join(backup, part), { recursive: true, filter: (path) => !skipped.test(path) });
    copy("", /\.git\/(objects|logs)$|\.lock$/);
    copy("objects", /tmp_/);
    return async () => {
      renameSync(this.bare, lost);
      renameSync(backup, this.bare);
      const [moves, tip] = [this.moves(lost), this.tipId()];
      this.earlierMoves = [...moves, { old: moves.at(-1).tip, tip, era: ++this.era }];
      await this.fetch(lost);
      rmSync(lost, { recursive: true, force: true, maxRetries: 10 });
    };
  }

  /** A change to `null` deletes the file. The file `NAME.other` holds the same pin as `NAME`. */
  commit(author, parents, changes, message, secondsAgo = 0) {
    const present = Object.entries({ ...parents[0]?.tags, ...changes }).filter(([, tag]) => tag !== null);
    const tags = Object.fromEntries(present);
    const files = present.map(([name, tag]) => [
      `${name}.yaml`,
      tag === EMPTY ? "" : manifest(name.split(".")[0], tag),
    ]);
    const blobs = [[".highwater.yaml", this.policy], ...files]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, text]) => [name, this.store("blob", text)]);
    const entries = blobs.flatMap(([name, id]) => [Buffer.from(`100644 ${name}\0`), Buffer.from(id, "hex")]);
    const tree = this.store("tree", Buffer.concat(entries));
    const who = `${author.name} <${author.name}@example.test> ${Math.floor(Date.now() / 1000) - secondsAgo} +0000`;
    const head = [`tree ${tree}`, ...parents.map(({ id }) => `parent ${id}`), `author ${who}`, `committer ${who}`];
    // The number keeps two commits with the same content apart.
    const id = this.store("commit", `${head.join("\n")}\n\n${message}\n\nChange ${this.commits.size}\n`);
    const objects = [id, tree, ...blobs.map(([, blob]) => blob)];
    this.commits.set(id, { id, parents, author, message, tags, objects });
    return this.commits.get(id);
  }

  async push(request) {
    const { writer, base, tip, option } = request;
    // The lease allows a force push, and makes sure that every push is judged against the base that its writer saw.
    const flags = [
      `--force-with-lease=refs/heads/main:${base?.id ?? ""}`,
      ...(option ? [`--push-option=${option}`] : []),
    ];
    const args = ["--git-dir", this.local, "send-pack", ...flags, this.bare, `${tip.id}:refs/heads/main`];
    const start = Date.now();
    const result = await run("git", args, { HIGHWATER_PUSHER: writer.name });
    return { ...request, era: this.era, start, end: Date.now(), ...readOutput(result, option) };
  }

  /** Forces another branch to a commit, or deletes it. Whether that worked. */
  async pushBranch(writer, branch, tip) {
    const args = ["--git-dir", this.local, "send-pack", "--force", this.bare, `${tip?.id ?? ""}:refs/heads/${branch}`];
    return (await run("git", args, { HIGHWATER_PUSHER: writer.name })).ok;
  }

  store(type, content) {
    const object = Buffer.concat([Buffer.from(`${type} ${Buffer.byteLength(content)}\0`), Buffer.from(content)]);
    const id = createHash("sha1").update(object).digest("hex");
    const path = objectPath(this.local, id);
    if (!existsSync(path)) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, deflateSync(object));
    }
    return id;
  }
}
