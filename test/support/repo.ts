import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { highwater, run, scratch } from "./process.ts";

const writer = (name) => ({ name, email: `${name}@example.test` });
export const EAST = writer("flux-east");
export const WEST = writer("flux-west");
export const OPERATOR = writer("operator");
export const pushedBy = (who, pusher) => ({ ...who, pusher });

export const DECLARED = { message: "Go back\n\nRollback: it crashes" };

/** A manifest with one container for each `{name: tag}`. */
export function manifest(tags, name = "app") {
  const containers = Object.entries(tags).map(
    ([app, tag]) => `    - name: ${app}\n      image: registry.example/shop/${app}:${tag}\n`,
  );
  return `kind: Pod\nmetadata:\n  name: ${name}\nspec:\n  containers:\n${containers.join("")}`;
}

export const cart = (tag, path = "cart.yaml") => ({ [path]: manifest({ cart: tag }, "cart") });
export const search = (tag, path = "search.yaml") => ({ [path]: manifest({ search: tag }, "search") });

/** A version that no shape covers, and the policy that names its place. */
export const ship = (tag) => ({ "deploy/list.txt": `ship acme/api ${tag}\n` });
export const SHIP_PINS = "pins:\n- {paths: [deploy], pattern: '^ship (?P<image>\\S+) (?P<tag>\\S+)$'}\n";

/** A bare repository and a clone of it. `files` maps a path to its content, or to null to delete it. */
export class Repo {
  static async create(service, { format = "sha1" } = {}) {
    const root = scratch("repo");
    const repo = Object.assign(new Repo(), { service, root, bare: join(root, "fleet.git"), work: join(root, "work") });
    await run("git", ["init", "-q", "--bare", "-b", "main", `--object-format=${format}`, repo.bare]);
    await run("git", ["init", "-q", "-b", "main", `--object-format=${format}`, repo.work]);
    await repo.git(["remote", "add", "origin", repo.bare]);
    return repo;
  }

  /** A guarded repository whose history is these commits, by a person, a week old. */
  static async guarded(service, history, { policy, install, format } = {}) {
    const repo = await Repo.create(service, { format });
    for (const files of [history].flat()) await repo.past(OPERATOR, files);
    await repo.guard({ policy, install });
    return repo;
  }

  /** A second clone of the same bare repository. */
  async clone() {
    const other = Object.assign(new Repo(), this, { work: join(scratch("clone"), "work") });
    await run("git", ["clone", "-q", this.bare, other.work]);
    return other;
  }

  async git(args, who = OPERATOR, { secondsAgo = 0, input } = {}) {
    const date = `@${Math.floor(Date.now() / 1000) - secondsAgo} +0000`;
    const env = Object.fromEntries(
      ["AUTHOR", "COMMITTER"].flatMap((role) => [
        [`GIT_${role}_NAME`, who.name],
        [`GIT_${role}_EMAIL`, who.email],
        [`GIT_${role}_DATE`, date],
      ]),
    );
    const result = await run("git", args, { cwd: this.work, env, input });
    if (result.status !== 0) throw new Error(`git ${args.join(" ")}: ${result.text}`);
    return result.stdout.trim();
  }

  bareGit(...args) {
    return this.git(["--git-dir", this.bare, ...args]);
  }

  /** Gives the commit's id. */
  async commit(who, files, { message = "Update images", secondsAgo = 0 } = {}) {
    for (const [path, content] of Object.entries(files)) {
      const file = join(this.work, path);
      mkdirSync(dirname(file), { recursive: true });
      if (content === null) rmSync(file);
      else writeFileSync(file, content);
    }
    await this.git(["add", "-A"]);
    await this.git(["commit", "-q", "--allow-empty", "-m", message], who, { secondsAgo });
    return this.git(["rev-parse", "HEAD"]);
  }

  past(who, files, options) {
    return this.commit(who, files, { secondsAgo: 7 * 86_400, ...options });
  }

  install(args = []) {
    // Tests share few cores, so the deadline is long unless a test is about it.
    const settings = ["--url", this.service.url, "--data", this.service.data, "--deadline", "30s"];
    return highwater(["install", this.bare, ...settings, ...args]);
  }

  /** Publishes the history so far, with this policy if any, and installs the hook. */
  async guard({ policy, install } = {}) {
    if (policy) await this.past(OPERATOR, { ".highwater.yaml": policy });
    await this.git(["push", "-q", "--all", "origin"]);
    const result = await this.install(install);
    if (result.status !== 0) throw new Error(`install failed: ${result.text}`);
  }

  push(who, args = ["HEAD"]) {
    const env = who.pusher ? { HIGHWATER_PUSHER: who.pusher } : {};
    return run("git", ["push", "origin", ...args], { cwd: this.work, env });
  }

  /** Gives what the pusher saw. */
  async pushPasses(who, args) {
    const { status, text } = await this.push(who, args);
    expect(status, text).toBe(0);
    return text;
  }

  /** Expects a refusal by this rule, puts the clone back on main's tip, and gives what the pusher saw. */
  async pushFails(rule, who, args) {
    const { status, text } = await this.push(who, args);
    expect(text).toContain(`[${rule}]`);
    expect(status, text).not.toBe(0);
    await this.reset();
    return text;
  }

  async accepts(who, files, options = {}) {
    await this.commit(who, files, options);
    return this.pushPasses(who, options.push);
  }

  async refuses(rule, who, files, options = {}) {
    await this.commit(who, files, options);
    return this.pushFails(rule, who, options.push);
  }

  async reset() {
    await this.git(["fetch", "-q", "origin"]);
    await this.git(["checkout", "-q", "-f", "-B", "main", "origin/main"]);
  }

  /** Moves a branch of the bare repository to the clone's HEAD, with no hook. */
  bypass(branch = "main") {
    return this.bareGit("fetch", "-q", this.work, `+HEAD:refs/heads/${branch}`);
  }

  landed(path, branch = "main") {
    return this.bareGit("show", `${branch}:${path}`);
  }
}
