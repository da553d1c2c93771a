import { Semaphore } from "async-mutex";
import type { Logger } from "pino";
import { z } from "zod";
import { tryAccess } from "../../infra/git/access.ts";
import { gitWords, gitWordsForHook } from "../../infra/git/words.ts";
import { withPrivateFolder } from "../../infra/private-folder.ts";
import type { Database } from "../../infra/store/database.ts";
import { LedgerStore } from "../../infra/store/ledger-store.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import { pushRemote } from "./push-url.ts";

export const PUSH_TRIAL_PATH = "/hook/push-trial";
/** Below the minute after which the usual proxies give up. */
export const PUSH_TRIAL_MS = 45_000;
const AT_ONCE = 4;
const MOST_WORDS = 800;

export const pushTrialSchema = z.object({
  /** `fetch` and `push` name the step that failed. `unknown`: the last step showed neither a yes nor a no. */
  outcome: z.enum(["ok", "fetch", "push", "unknown", "timeout", "no-url"]),
  /** Where the branch stands at the push URL. */
  tip: z
    .string()
    .regex(/^[0-9a-f]{40,64}$/)
    .optional(),
  words: z.string().optional(),
});

export type PushTrial = z.infer<typeof pushTrialSchema>;

/** Tries the service's credentials at a repository's push URL. Requests for a trial that is under way share it. */
export class PushTrials {
  private readonly running = new Map<string, Promise<PushTrial>>();
  private readonly slots = new Semaphore(AT_ONCE);

  constructor(
    private readonly database: Database,
    private readonly data: string,
    private readonly log: Logger,
  ) {}

  run(repository: string, checksInHook: boolean): Promise<PushTrial> {
    const key = `${checksInHook} ${repository}`;
    const trial =
      this.running.get(key) ??
      this.slots.runExclusive(() => this.attempt(repository, checksInHook)).finally(() => this.running.delete(key));
    this.running.set(key, trial);
    return trial;
  }

  private async attempt(repository: string, checksInHook: boolean): Promise<PushTrial> {
    const remote = await pushRemote(this.database, repository);
    if (!remote) return { outcome: "no-url" };
    const preferred = (await findRepository(this.database, repository))?.default_branch ?? "main";
    const guarded = await new LedgerStore(this.database, repository).branches();
    const branch = [preferred, "main", "master"].find((name) => guarded.includes(name)) ?? preferred;
    const { stderr, ...found } = await withPrivateFolder(this.data, (folder) =>
      tryAccess(folder, remote, { branch, checksInHook, timeout: PUSH_TRIAL_MS }),
    );
    if (found.outcome === "ok") return found;
    this.log.warn({ repository, outcome: found.outcome, cause: gitWords(stderr ?? "") }, "a push trial failed");
    return { ...found, words: gitWordsForHook(stderr ?? "", remote.url).slice(0, MOST_WORDS) };
  }
}
