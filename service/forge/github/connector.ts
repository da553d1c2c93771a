import { UserError } from "../../core/errors.ts";
import { GitHubApp, type GitHubAppOptions, unlessHidden } from "../../infra/github/app.ts";
import { RetryAt } from "../../infra/jobs/jobs.ts";
import type { ForgeConnector } from "../forge.ts";
import { GitHubForge } from "./forge.ts";
import { type GitHubRepo, gitHubRepoOf } from "./repo.ts";
import { readGitHubWebhook } from "./webhook.ts";

export interface GitHubOptions extends GitHubAppOptions {
  githubWebhookSecret?: string;
}

/** Undefined where no App is set up. */
export function gitHubConnector(options: GitHubOptions): ForgeConnector<GitHubRepo> | undefined {
  const secret = options.githubWebhookSecret;
  if (!options.githubAppId && !options.githubPrivateKeyFile && !secret) return undefined;
  if (!secret) throw new UserError("A GitHub App needs HIGHWATER_GITHUB_WEBHOOK_SECRET.");
  const app = new GitHubApp(options);
  return {
    name: "github",
    repositories: () => installedRepositories(app),
    refresh: (repo) => currentRepo(app, repo),
    locationOf: ({ id, owner, repo, defaultBranch }) => ({
      id: String(id),
      directory: undefined,
      title: `${owner}/${repo}`,
      defaultBranch,
    }),
    open: (repo) => new GitHubForge(app, repo),
    readWebhook: (header, body) => readGitHubWebhook(secret, header, body),
    headers: { event: "x-github-event", delivery: "x-github-delivery" },
  };
}

async function* installedRepositories(app: GitHubApp): AsyncGenerator<GitHubRepo> {
  const errors: unknown[] = [];
  for (const { id, suspended_at } of await app.api().paginate("GET /app/installations", { per_page: 100 })) {
    if (suspended_at) continue;
    try {
      for (const repository of await app.api(id).paginate("GET /installation/repositories", { per_page: 100 })) {
        if (!repository.archived) yield gitHubRepoOf(id, repository);
      }
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors.find((error) => error instanceof RetryAt) ?? errors[0];
}

async function currentRepo(app: GitHubApp, stored: GitHubRepo): Promise<GitHubRepo | undefined> {
  const { installation, owner, repo } = stored;
  const current = await unlessHidden(app.api(installation).request("GET /repos/{owner}/{repo}", { owner, repo }));
  if (!current) return stored;
  return current.data.id === stored.id ? gitHubRepoOf(installation, current.data) : undefined;
}
