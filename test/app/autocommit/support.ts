import { eventually } from "../../support/process.ts";
import { EAST as east, manifest, pushedBy, Repo, WEST as west } from "../../support/repo.ts";

export const [EAST, WEST] = [east, west].map((who) => pushedBy(who, who.name));
export const SALVAGE = 'salvage: ["flux-*"]\n';
export const INTAKE = (batch) => `intake:\n  - {from: "intake/*", to: main, batch: ${batch}, by: ["flux-*"]}\n`;

export const shop = (tags) => ({ "shop.yaml": manifest(tags) });

let count = 0;

/** A guarded repository that the service may push to. */
export async function landing(service, files, policy) {
  const repo = await Repo.create(service);
  repo.name = `fleet-${++count}`;
  await repo.past({ name: "operator", email: "operator@example.test" }, files);
  await repo.guard({ policy, install: ["--name", repo.name, "--push-url", repo.bare] });
  return repo;
}

/** Goes on from the side branch if there is one, as Flux does. Gives what the pusher saw. */
export async function onSide(repo, branch, who, files) {
  const exists = await repo.git(["branch", "--list", branch]);
  await repo.git(["checkout", "-q", ...(exists ? [branch] : ["-b", branch, "origin/main"])]);
  const said = await repo.accepts(who, files);
  await repo.git(["checkout", "-q", "main"]);
  return said;
}

export function waitFor(repo, path, text) {
  return eventually(`${text} lands in ${path}`, async () => (await repo.landed(path)).includes(text), 60);
}

/** Asks the API about this repository. */
export async function api(repo, path) {
  repo.viewer ??= await repo.service.token("--role", "viewer", "--repository", repo.name);
  const reply = await fetch(`${repo.service.url}/api/v1/${path}`, {
    headers: { authorization: `Bearer ${repo.viewer}` },
  });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

export function settled(repo) {
  return eventually("nothing waits", async () => (await api(repo, "waiting")).items.length === 0, 60);
}
