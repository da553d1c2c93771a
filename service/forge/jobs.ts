import type { Gate } from "../app/gate/gate.ts";
import type { GitHubApp } from "../infra/github/app.ts";
import { RetryAt } from "../infra/jobs/jobs.ts";
import { type CheckReport, postCheck } from "./github/check-run.ts";
import { CHECK_JOB, type GitHubRepo, gitHubRepoOf, REPOSITORY_JOB, register } from "./github/repo.ts";
import { SWEEP_JOB } from "./github/webhook.ts";
import { reconcile } from "./reconcile.ts";

/** About an hour of tries. The sweep starts them again for every repository that the App can still reach. */
const MAX_FAILURES = 20;

export async function startGitHubJobs(gate: Gate, app: GitHubApp, sweepEvery: number = 5 * 60_000): Promise<void> {
  const { jobs } = gate;
  jobs.define<GitHubRepo>({
    name: REPOSITORY_JOB,
    concurrency: 4,
    maxFailures: MAX_FAILURES,
    run: ({ payload, failures }) => reconcile(gate, app, payload, failures),
  });
  jobs.define<{ site: GitHubRepo; report: CheckReport }>({
    name: CHECK_JOB,
    maxFailures: 300,
    async run({ payload: { site, report } }): Promise<undefined> {
      await postCheck(app.api(site.installation), site, report);
    },
  });
  jobs.define({
    name: SWEEP_JOB,
    async run(): Promise<number> {
      try {
        await sweep(gate, app);
      } catch (error) {
        // One installation's long pause must not keep the others from their sweep.
        throw error instanceof RetryAt
          ? new RetryAt(error.message, Math.min(error.time, Date.now() + sweepEvery))
          : error;
      }
      return Date.now() + sweepEvery;
    },
  });
  await jobs.add(SWEEP_JOB, "all");
}

/** GitHub does not send a lost delivery again, so every repository is looked at from time to time. */
async function sweep({ database, jobs }: Gate, app: GitHubApp): Promise<void> {
  const errors: unknown[] = [];
  for (const { id, suspended_at } of await app.api().paginate("GET /app/installations", { per_page: 100 })) {
    if (suspended_at) continue;
    try {
      for (const repository of await app.api(id).paginate("GET /installation/repositories", { per_page: 100 })) {
        if (repository.archived) continue;
        const site = gitHubRepoOf(id, repository);
        await jobs.add(REPOSITORY_JOB, await register(database, site), site);
      }
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors.find((error) => error instanceof RetryAt) ?? errors[0];
}
