import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { WAITS } from "./model/rules.mjs";
import { EMPTY } from "./model/values.mjs";
import { readOutput } from "./output.mjs";
import { must, run } from "./process.mjs";

const POLICY = Object.entries(WAITS).map(([rule, wait]) => `${rule}: ${wait}ms\n`);

const SETTINGS = { "receive.autogc": false, "receive.advertisePushOptions": true, "core.logAllRefUpdates": true };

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

/** The guarded repository, and the one that all writers push from. Commits are written without starting git. */
export class Host {
  commits = new Map();

  static async create(folder) {
    const host = Object.assign(new Host(), { bare: join(folder, "fleet.git"), local: join(folder, "writers.git") });
    for (const path of [host.bare, host.local]) await must("git", ["init", "-q", "--bare", "-b", "main", path]);
    for (const [key, on] of Object.entries(SETTINGS)) await must("git", ["-C", host.bare, "config", key, `${on}`]);
    return host;
  }

  tip() {
    return this.commits.get(readFileSync(join(this.bare, "refs/heads/main"), "utf8").trim());
  }

  commit(author, parents, changes, message, secondsAgo = 0) {
    const tags = { ...parents[0]?.tags, ...changes };
    const files = Object.entries(tags).map(([pin, tag]) => [`${pin}.yaml`, tag === EMPTY ? "" : manifest(pin, tag)]);
    const blobs = [[".highwater.yaml", POLICY.join("")], ...files]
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
    return { ...request, start, end: Date.now(), ...readOutput(result, option) };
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
