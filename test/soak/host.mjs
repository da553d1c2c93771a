import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { WAITS } from "./model.mjs";
import { must, run } from "./process.mjs";

const POLICY = Object.entries(WAITS).map(([rule, wait]) => `${rule}: ${wait}ms\n`);

const manifest = (pin, tag) =>
  `kind: Pod\nmetadata:\n  name: ${pin}\nspec:\n  containers:\n    - name: app\n      image: registry.example/${pin}:${tag}\n`;

export const objectPath = (gitDir, id) => join(gitDir, "objects", id.slice(0, 2), id.slice(2));

function outcomeOf({ ok, text }) {
  if (ok) return "landed";
  if (text.includes("[undecided]")) return "undecided";
  if (text.includes("highwater: refused refs/heads/main")) return "refused";
  // The gate accepted it, and another push took the ref first.
  if (/cannot lock ref|failed to update ref|incorrect old value/.test(text)) return "overtaken";
  return /non-fast-forward|fetch first/.test(text) ? "stale" : "broken";
}

/** The guarded repository, and the one that all writers push from. Commits are written without starting git. */
export class Host {
  commits = new Map();

  static async create(folder) {
    const host = Object.assign(new Host(), { bare: join(folder, "fleet.git"), local: join(folder, "writers.git") });
    for (const path of [host.bare, host.local]) await must("git", ["init", "-q", "--bare", "-b", "main", path]);
    await must("git", ["-C", host.bare, "config", "receive.autogc", "false"]);
    return host;
  }

  tip() {
    return this.commits.get(readFileSync(join(this.bare, "refs/heads/main"), "utf8").trim());
  }

  commit(writer, parents, changes, { declared = false, secondsAgo = 0 } = {}) {
    const tags = { ...parents[0]?.tags, ...changes };
    const files = Object.entries(tags).map(([pin, tag]) => [`${pin}.yaml`, manifest(pin, tag)]);
    const blobs = [[".highwater.yaml", POLICY.join("")], ...files]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, text]) => [name, this.store("blob", text)]);
    const entries = blobs.flatMap(([name, id]) => [Buffer.from(`100644 ${name}\0`), Buffer.from(id, "hex")]);
    const tree = this.store("tree", Buffer.concat(entries));
    const who = `${writer.name} <${writer.name}@example.test> ${Math.floor(Date.now() / 1000) - secondsAgo} +0000`;
    const head = [`tree ${tree}`, ...parents.map(({ id }) => `parent ${id}`), `author ${who}`, `committer ${who}`];
    const message = `Change ${this.commits.size}\n${declared ? "\nRollback: it crashes\n" : ""}`;
    const id = this.store("commit", `${head.join("\n")}\n\n${message}`);
    const objects = [id, tree, ...blobs.map(([, blob]) => blob)];
    this.commits.set(id, { id, commit: id, parent: parents[0], tags, changes, declared, objects });
    return this.commits.get(id);
  }

  async push(writer, steps) {
    const [base, tip, start] = [steps[0].parent?.id, steps.at(-1).id, Date.now()];
    const args = ["--git-dir", this.local, "send-pack", this.bare, `${tip}:refs/heads/main`];
    const result = await run("git", args, { HIGHWATER_PUSHER: writer.name });
    const [end, outcome, { text }] = [Date.now(), outcomeOf(result), result];
    const rules = outcome === "refused" ? [...text.matchAll(/^remote: +\[(\w+)\]/gm)].map(([, rule]) => rule) : [];
    const decision = /\/decisions\/([\w-]+)/.exec(text)?.[1];
    return { writer, steps, base, tip, start, end, outcome, rules: [...new Set(rules)], decision, text };
  }

  /** The mainline as git tells it, oldest first. */
  async history() {
    const args = ["log", "--first-parent", "--reverse", "-p", "-U0", "--format=%x00%H%n%B", "main"];
    const log = await must("git", ["--git-dir", this.bare, ...args]);
    return log
      .split("\0")
      .slice(1)
      .map((entry) => ({
        commit: entry.slice(0, 40),
        declared: /^Rollback: \S/m.test(entry),
        changes: Object.fromEntries([...entry.matchAll(/^\+ +image: \S+\/(\S+):(\S+)$/gm)].map((it) => it.slice(1))),
      }));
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
