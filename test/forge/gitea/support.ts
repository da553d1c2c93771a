import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import { join } from "node:path";
import { expect } from "vitest";
import { ADMIN, Gitea } from "../../support/gitea.ts";
import { afterFile, eventually, highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

export const SECRET = "only-for-tests";
export const ACCOUNT = "highwater";
export const GUEST = { name: "guest", email: "guest@example.test" };
const SCOPES = ["write:repository", "write:issue", "read:user"];

/** Passes requests on to `target()`. It keeps a copy of each, and answers those that `isLost` picks with `status`. */
async function relay(target, status) {
  const self = { seen: [], isLost: () => false };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const seen = { url, headers, body: Buffer.concat(await request.toArray()) };
    self.seen.push(seen);
    if (self.isLost(seen)) return void response.writeHead(status).end();
    httpRequest(target() + url, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    )
      .on("error", () => response.destroy())
      .end(seen.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterFile(() => server.close().closeAllConnections());
  return Object.assign(self, { url: `http://127.0.0.1:${server.address().port}` });
}

/** A real Gitea and a real service, with a relay on each way between them. */
export class World {
  count = 0;

  static async start({ withForge = true } = {}) {
    const world = new World();
    const gitea = await Gitea.start();
    for (const user of [{ name: ACCOUNT, email: "highwater@example.test" }, EAST, WEST, GUEST])
      await gitea.addUser(user);
    Object.assign(world, { gitea });
    world.api = await relay(() => gitea.url, 502);
    world.webhooks = await relay(() => world.service.url, 200);
    world.tokenFile = await world.tokenOf(ACCOUNT);
    world.flags = ["--gitea-url", `${world.api.url}/`, "--gitea-token-file", world.tokenFile];
    const args = withForge ? [...world.flags, "--gitea-webhook-secret", SECRET] : [];
    world.service = await Service.start({ args });
    return world;
  }

  /** The file is saved as an editor on Windows would. */
  async tokenOf(user, scopes = SCOPES) {
    const { sha1 } = await this.gitea.api("POST", `/users/${user}/tokens`, { name: `t${++this.count}`, scopes }, user);
    const file = join(scratch("token"), "token");
    writeFileSync(file, `\uFEFF${sha1}\r\n`);
    return file;
  }

  async restart(args) {
    await this.service.kill("SIGTERM");
    this.service.args = args;
    await this.service.boot();
  }

  /** The cart went from 1.1.0 to 1.2.0 a week ago. */
  async fleet({ policy = `rollbackBy: [${ADMIN}]\n`, hook = false, protection = { enable_push: true } } = {}) {
    const { gitea } = this;
    const repo = await gitea.createRepo(this.service, `fleet-${++this.count}`);
    await repo.past(OPERATOR, { ...cart("1.1.0"), ...search("2.0.0"), ...(policy && { ".highwater.yaml": policy }) });
    await repo.past(OPERATOR, cart("1.2.0"));
    await (hook ? repo.guard() : repo.pushPasses(OPERATOR));
    const fleet = Object.assign(new Fleet(), { world: this, gitea, repo, path: `/repos/${repo.path}` });
    fleet.labelId = (await fleet.api("POST", "/labels", { name: "rollback", color: "#ee0701" })).id;
    await fleet.api("PATCH", "", { private: true });
    if (protection) {
      const required = { enable_status_check: true, status_check_contexts: ["highwater/main"] };
      await fleet.api("POST", "/branch_protections", { rule_name: "main", ...required, ...protection });
    }
    await eventually("Gitea sees commits", async () => !(await fleet.api("GET", "")).empty);
    const config = { url: `${this.webhooks.url}/gitea/webhook`, content_type: "json", secret: SECRET };
    const webhook = { type: "gitea", active: true, config, events: ["push", "pull_request"] };
    fleet.webhookId = (await fleet.api("POST", "/hooks", webhook)).id;
    return fleet;
  }

  async read(path) {
    this.viewer ??= await this.service.token("--role", "viewer");
    const reply = await fetch(`${this.service.url}/api/v1/${path}`, {
      headers: { authorization: `Bearer ${this.viewer}` },
    });
    if (!reply.ok) throw new Error(await reply.text());
    return (await reply.json()).items;
  }

  async act(...args) {
    const { url, data } = this.service;
    const { status, text } = await highwater([...args, "--reason", "an incident", "--url", url, "--data", data]);
    expect(status, text).toBe(0);
  }

  deliver({ url, headers, body }) {
    const own = Object.entries(headers).filter(([name]) => /^x-(gitea|forgejo)-/.test(name));
    return fetch(this.service.url + url, { method: "POST", headers: own, body });
  }
}

export class Fleet {
  api(method, path, body, user) {
    return this.gitea.api(method, this.path + path, body, user);
  }

  /** Intake ignores what a branch has when the service first reads the repository, so that must come first. */
  async isRead() {
    await this.api("POST", `/hooks/${this.webhookId}/tests`);
    await eventually("the service has read it", async () => {
      const all = await this.world.read("repositories");
      return all.some(({ title, branches }) => title === this.repo.path && branches.length > 0);
    });
  }

  clone(who) {
    return this.gitea.open(this.world.service, this.repo.path, who.name);
  }

  /** `push` adds a commit to it. */
  async pull(who, files, { message, labels } = {}) {
    const [clone, branch] = [await this.clone(who), `change-${++this.world.count}`];
    const pull = { clone, branch };
    pull.push = async (more, options) => {
      pull.head = await clone.commit(who, more, options);
      await clone.pushPasses(who, [`+HEAD:refs/heads/${branch}`]);
    };
    await pull.push(files, { message });
    const opened = await this.gitea.openPull(
      this.repo.path,
      { head: branch, base: "main", title: "Update", labels },
      who.name,
    );
    return Object.assign(pull, { number: opened.number });
  }

  /** Two that git merges cleanly. After the first, the second takes the overlay from 1.4.0 down to 1.3.0. */
  async rivals() {
    const overlay = (more = "") => ({ "prod/kustomization.yaml": `resources: [../base]\n${more}` });
    const base = { "base/kustomization.yaml": "resources: [cart.yaml]\n", ...cart("1.2.0", "base/cart.yaml") };
    await this.repo.accepts(OPERATOR, { ...base, ...overlay() });
    return [
      await this.pull(EAST, cart("1.4.0", "base/cart.yaml")),
      await this.pull(WEST, overlay("images:\n- name: registry.example/shop/cart\n  newTag: 1.3.0\n")),
    ];
  }

  async status({ head }) {
    const { statuses } = await this.api("GET", `/commits/${head}/status`);
    return statuses?.find(({ context }) => context === "highwater/main");
  }

  async becomes(pull, state) {
    const has = async () => [await this.status(pull)].find((it) => it?.status === state);
    return eventually(`the status is ${state}`, has, 60).catch((error) => {
      throw new Error(`${error.message}\n${this.world.service.log.slice(-3000)}`);
    });
  }

  async comments({ number }) {
    return (await this.api("GET", `/issues/${number}/comments`)).filter(({ user }) => user.login === ACCOUNT);
  }

  says(pull, text) {
    const find = async () => (await this.comments(pull)).find(({ body }) => body.includes(text));
    return eventually(`the comment says ${text}`, find, 60);
  }

  label({ number }, user = ADMIN) {
    return this.api("POST", `/issues/${number}/labels`, { labels: [this.labelId] }, user);
  }

  unlabel({ number }) {
    return this.api("DELETE", `/issues/${number}/labels/${this.labelId}`);
  }

  /** Gives Gitea's answer, once it has worked out whether the branches merge. */
  merge({ number }, style = "merge", user = GUEST.name) {
    return eventually("Gitea tries the merge", async () => {
      const reply = await this.gitea.request("POST", `${this.path}/pulls/${number}/merge`, { Do: style }, user);
      return !reply.text.includes("try again later") && reply;
    });
  }

  async names() {
    const title = this.repo.path;
    return (await this.world.read("repositories")).map(({ name }) => name).filter((name) => name.endsWith(title));
  }

  async decisions() {
    return this.world.read(`decisions?repository=${encodeURIComponent((await this.names())[0])}`);
  }
}
