/** One repository on GitHub, and the App installation with access to it. Queued jobs store this as JSON. */
export interface GitHubRepo {
  installation: number;
  id: number;
  owner: string;
  repo: string;
  cloneUrl: string;
  defaultBranch: string;
}

interface RepositoryPayload {
  id: number | bigint;
  full_name: string;
  clone_url: string;
  default_branch: string;
}

export function gitHubRepoOf(
  installation: number,
  { id, full_name, clone_url, default_branch }: RepositoryPayload,
): GitHubRepo {
  const [owner = "", repo = ""] = full_name.split("/");
  return { installation, id: Number(id), owner, repo, cloneUrl: clone_url, defaultBranch: default_branch };
}
