import { policyBranchOf } from "../../app/gate/repo-state.ts";
import type { Database } from "../../infra/store/database.ts";
import { countStoredSteps } from "../../infra/store/repository-store.ts";
import type { HookRequest } from "./request.ts";

const EVERY_MS = 500;

export type ReportProgress = (commits: number) => void;

/** While a sync works, keeps saying how far it has read. That also keeps a proxy from closing a silent connection. */
export async function withProgress<T>(
  { database, name, request }: { database: Database; name: string; request: HookRequest },
  onProgress: ReportProgress,
  work: Promise<T>,
): Promise<T> {
  if (request.phase !== "sync") return work;
  // If the database fails, the work itself will say so.
  const report = (): void =>
    void countStoredSteps(database, name, policyBranchOf(request.view)).then(onProgress, () => {});
  const timer = setInterval(report, EVERY_MS);
  return work.finally(() => clearInterval(timer));
}
