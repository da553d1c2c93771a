import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { api } from "../../app/autocommit/support.ts";
import { Gitea, PASSWORD } from "../../support/gitea.ts";
import { scratch } from "../../support/process.ts";
import { EAST, OPERATOR, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { needs, output, patiently } from "../support/programs.ts";
import { Registry } from "../support/registry.ts";
import { Automation, imagePolicy } from "./automation.ts";
import { FLUX_PROGRAMS, startFlux } from "./controllers.ts";

const ACCOUNT = { name: "highwater", email: "highwater@example.test" };

/** A registry, Gitea, the service and two clusters, for a file's tests to share. `argsFor` gives the service's flags. */
export function useServers(argsFor = () => []) {
  needs(...FLUX_PROGRAMS, ...Registry.programs, "gitea", "ssh-keygen", "ssh-keyscan");
  const servers = {};
  beforeAll(async () => void Object.assign(servers, await startServers(argsFor)));
  return servers;
}

async function startServers(argsFor) {
  const [gitea, registry] = await Promise.all([Gitea.start({ ssh: true }), Registry.start()]);
  const clusters = await Promise.all([startFlux(), startFlux()]);
  for (const user of [ACCOUNT, EAST, WEST]) await gitea.addUser(user);
  const home = scratch("credentials");
  writeFileSync(join(home, ".netrc"), `machine 127.0.0.1 login ${ACCOUNT.name} password ${PASSWORD}\n`);
  return { gitea, registry, clusters, service: await Service.start({ args: argsFor(registry), env: { HOME: home } }) };
}

/** How a cluster reaches a repository, and the name that the hook knows it by. */
const ACCESS = {
  http: (gitea, path, { name }) => ({
    url: `${gitea.url}/${path}.git`,
    credentials: { username: name, password: PASSWORD },
    pusher: name,
  }),
  async ssh(gitea, path, { name }) {
    const file = join(scratch("key"), "identity");
    await output("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file]);
    const key = readFileSync(`${file}.pub`, "utf8");
    const { id } = await gitea.api("POST", `/repos/${path}/keys`, { title: name, key, read_only: false });
    const hosts = await output("ssh-keyscan", ["-p", String(gitea.sshPort), "127.0.0.1"]);
    return {
      url: `ssh://git@127.0.0.1:${gitea.sshPort}/${path}.git`,
      credentials: { identity: readFileSync(file, "utf8"), known_hosts: hosts },
      pusher: `deploy-key-${id}`,
    };
  },
};
export const TRANSPORTS = Object.keys(ACCESS);

let count = 0;

/** A repository on Gitea, and the two clusters that update it. Its name is also their namespace. */
export class Fleet {
  /** `tags` gives each image's published tags. The repository has the last, and the clusters have seen them all. */
  static async create(servers, transport, tags) {
    const { gitea, service, clusters } = servers;
    const name = `fleet-${++count}`;
    const repo = Object.assign(await gitea.createRepo(service, name), { name });
    await gitea.api("PATCH", `/repos/${repo.path}`, { private: true });
    const fleet = Object.assign(new Fleet(), servers, { name, repo });
    const apps = Object.keys(tags);
    for (const app of apps) await fleet.publish(app, ...tags[app]);
    const policies = apps.map((app) => imagePolicy(name, app));
    const files = apps.map((app, index) => ({ ...fleet.app(app, tags[app].at(-1)), ...policyFile(policies[index]) }));
    await repo.past(OPERATOR, Object.assign({}, ...files));
    await repo.pushPasses(OPERATOR);
    const images = Object.fromEntries(apps.map((app) => [app, fleet.image(app)]));
    fleet.both = await Promise.all(
      [EAST, WEST].map(async (who, index) => {
        const { pusher, ...access } = await ACCESS[transport](gitea, repo.path, who);
        const automation = new Automation(clusters[index], name, who, pusher);
        await automation.create({ ...access, images, policies });
        onTestFinished(() => automation.stop());
        return automation;
      }),
    );
    [fleet.east, fleet.west] = fleet.both;
    return fleet;
  }

  image(app) {
    return this.registry.image(`${this.name}/${app}`);
  }

  publish(app, ...tags) {
    return this.registry.publish(`${this.name}/${app}`, ...tags);
  }

  withdraw(app, tag) {
    return this.registry.withdraw(`${this.name}/${app}`, tag);
  }

  marker(policy) {
    return `{"$imagepolicy": "${this.name}:${policy}"}`;
  }

  app(app, tag) {
    const head = `apiVersion: v1\nkind: Pod\nmetadata:\n  name: ${app}\nspec:\n  containers:\n    - name: ${app}\n`;
    return { [`apps/${app}.yaml`]: `${head}      image: ${this.image(app)}:${tag} # ${this.marker(app)}\n` };
  }

  /** The clusters' names as pushers, for a policy. */
  get pushers() {
    return this.both.map(({ pusher }) => pusher);
  }

  async guard(policy = {}) {
    await this.repo.reset();
    const install = ["--name", this.name, "--push-url", `${this.gitea.url}/${this.repo.path}.git`];
    await this.repo.guard({ policy: stringify({ version: 1, ...policy }), install });
  }

  /** A person's push. Gives what they saw. */
  async push(files, options) {
    await this.repo.reset();
    return this.repo.accepts(OPERATOR, files, options);
  }

  each(action) {
    return Promise.all(this.both.map(action));
  }

  /** The tags that an image has had on a branch, the oldest first. */
  async history(app, branch = "main") {
    const log = await this.repo.bareGit("log", "--reverse", "-p", "--format=", branch, "--", `apps/${app}.yaml`);
    return [...log.matchAll(/^\+.*image: \S+:(\S+) /gm)].map(([, tag]) => tag);
  }

  lands(app, tag, branch = "main") {
    const isThere = async () => (await this.history(app, branch).catch(() => [])).at(-1) === tag;
    return patiently(`${app} is at ${tag} on ${branch}`, isThere);
  }

  /** The authors of main's commits since this one. */
  async authorsSince(commit) {
    return (await this.repo.bareGit("log", "--reverse", "--format=%an", `${commit}..main`)).split("\n").filter(Boolean);
  }

  tip() {
    return this.repo.bareGit("rev-parse", "main");
  }

  async list(path) {
    return (await api(this.repo, path)).items;
  }

  /** Waits until this rule has refused the cluster at least twice, and gives the decision. */
  async refusal(rule, { who }) {
    const again = async () =>
      (await this.list(`decisions?verdict=refuse&rule=${rule}&writer=${who.name}`)).find(({ count }) => count > 1);
    return patiently(`${rule} refuses ${who.name} again`, again);
  }

  async expectNoRefusal() {
    expect(await this.list("decisions?verdict=refuse")).toEqual([]);
  }
}

export const policyFile = (policy) => ({ [`policies/${policy.metadata.name}.yaml`]: stringify(policy) });
