import type { GiteaRepository } from "../../infra/gitea/repository.ts";

/** One repository on Gitea. Queued jobs store this as JSON. */
export interface GiteaRepo {
  id: number;
  /** When it was made. With the id, it tells a repository from one of another server. */
  created: number;
  fullName: string;
  defaultBranch: string;
}

export function giteaRepoOf({ id, created_at, full_name, default_branch }: GiteaRepository): GiteaRepo {
  return { id, created: created_at, fullName: full_name, defaultBranch: default_branch };
}
