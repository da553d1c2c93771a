import { z } from "zod";
import { type GiteaClient, unlessMissing } from "./client.ts";

export const giteaTime = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));

/** A repository, in the API's answers and in webhooks. */
export const giteaRepository = z.object({
  id: z.number().int(),
  full_name: z.string().regex(/^[\w.-]+\/[\w.-]+$/),
  default_branch: z.string().regex(/^[^\0]*$/),
  created_at: giteaTime,
  archived: z.boolean().optional(),
  mirror: z.boolean().optional(),
  empty: z.boolean().optional(),
  permissions: z.object({ push: z.boolean() }).nullish(),
  allow_fast_forward_only_merge: z.boolean().optional(),
  allow_rebase: z.boolean().optional(),
  allow_merge_commits: z.boolean().optional(),
  allow_rebase_explicit: z.boolean().optional(),
  allow_squash_merge: z.boolean().optional(),
});

export type GiteaRepository = z.infer<typeof giteaRepository>;

const branchSchema = z.object({
  commit: z.object({ id: z.string() }),
  protected: z.boolean(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
  user_can_push: z.boolean(),
});

export type GiteaBranch = z.infer<typeof branchSchema>;

export function readBranch(client: GiteaClient, fullName: string, branch: string): Promise<GiteaBranch | undefined> {
  const path = branch.split("/").map(encodeURIComponent).join("/");
  return unlessMissing(client.get(`/repos/${fullName}/branches/${path}`, branchSchema));
}

/**
 * The repositories that the account was given write access to, as owner, collaborator or member of a team. Those that
 * it only sees, as an administrator sees all, are left out. So are those where no pull request can land.
 */
export async function writableRepositories(client: GiteaClient, nameContains = ""): Promise<GiteaRepository[]> {
  const query = new URLSearchParams({ uid: String((await client.account()).id), q: nameContains, sort: "id" });
  const page = z.object({ data: z.array(giteaRepository) }).transform(({ data }) => data);
  const all = await client.list(`/repos/search?${query}`, page);
  return all.filter(({ permissions, archived, mirror, empty }) => permissions?.push && !archived && !mirror && !empty);
}

export async function isWritable(client: GiteaClient, { id, full_name }: GiteaRepository): Promise<boolean> {
  return (await writableRepositories(client, full_name.split("/")[1])).some((it) => it.id === id);
}

/** The ways in which a pull request may be merged, starting with those that change its commits least. */
export function mergeStylesOf(repository: GiteaRepository): string[] {
  const styles = {
    "fast-forward-only": repository.allow_fast_forward_only_merge,
    rebase: repository.allow_rebase,
    merge: repository.allow_merge_commits,
    "rebase-merge": repository.allow_rebase_explicit,
    squash: repository.allow_squash_merge,
  };
  return Object.entries(styles).flatMap(([style, isAllowed]) => (isAllowed ? style : []));
}
