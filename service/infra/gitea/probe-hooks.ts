import { hookOutputIn, probeRequest } from "../git/probe.ts";
import { type GiteaClient, GiteaFailure } from "./client.ts";
import { readBranch } from "./repository.ts";

/** Runs a repository's pre-receive hooks on a push that cannot land, and returns what they printed. */
export async function probeHooks(client: GiteaClient, fullName: string, defaultBranch: string): Promise<string> {
  const tip = (await readBranch(client, fullName, defaultBranch))?.commit.id;
  if (!tip) throw new GiteaFailure(`${fullName} lacks its default branch, ${defaultBranch}.`, 404);
  // Every hook asks the service about these two branches. On a protected one, Gitea would log the probe as an error.
  const body = probeRequest(defaultBranch === "master" ? "main" : "master", tip);
  const { url, authorization } = client.remote(fullName);
  const headers = { authorization, "content-type": "application/x-git-receive-pack-request" };
  const output = hookOutputIn(await client.send(`${url}/git-receive-pack`, { method: "POST", headers, body }));
  if (output === undefined) throw new GiteaFailure(`${url} did not run its hooks when it was asked to.`);
  return output;
}
