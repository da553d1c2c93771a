import { groupBy } from "../../core/group-by.ts";
import { isKeyId } from "../../core/names/key-names.ts";
import { allKeyNames } from "../../infra/store/key-name-store.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import { allWriters, keyOfWriter } from "../../infra/store/writer-store.ts";
import { namesFor } from "./repository-names.ts";
import type { KeyView } from "./schemas/names.ts";

/** The keys that have pushed to the viewer's repositories, and those that have a name where the viewer sees all. */
export async function listDeployKeys(viewer: Viewer): Promise<KeyView[]> {
  const names = await namesFor(viewer);
  const owners = new Set(names.present.all.map(({ name }) => names.keyOwnerOf(name)));
  const seen = (await allWriters(viewer, {})).flatMap((row) =>
    [row.pusher ?? "", keyOfWriter(row) ?? ""]
      .filter(isKeyId)
      .map((key) => ({ owner: names.keyOwnerOf(row.repository), key, author: row.name || row.email })),
  );
  const seesWholeHosts = viewer.scope.repository === undefined && !viewer.scope.names;
  const mayKnow = (owner: string, key: string): boolean =>
    seesWholeHosts || !owner.startsWith("@") || seen.some((it) => it.owner === owner && it.key === key);
  const named = (await allKeyNames(viewer.database)).filter(
    ({ owner, key }) => owners.has(owner) && mayKnow(owner, key),
  );
  const all: { owner: string; key: string; name?: string; author?: string }[] = [...named, ...seen];
  return [...groupBy(all, ({ owner, key }) => `${owner}\n${key}`)]
    .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
    .flatMap(([, own]) =>
      own.slice(0, 1).map(({ owner, key, name = null }) => {
        const where = owner.startsWith("@")
          ? { host: owner.slice(1), repository: null, repositoryName: null }
          : { host: null, repository: owner, repositoryName: names.shortName(owner) };
        return { key, name, ...where, authors: [...new Set(own.flatMap(({ author }) => author || []))] };
      }),
    );
}
