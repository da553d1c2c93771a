import { posix } from "node:path";
import type { Inheritance } from "../../core/overlays/inherit.ts";
import { isArgoSource, isOverlayFile } from "../../core/overlays/kustomization.ts";
import type { PinChange, PlacedPin } from "../../core/pins/types.ts";
import type { Snapshot } from "./snapshot.ts";

/** The key of an entry in a Flux Kustomization or an Argo CD Application. */
const APPLICATION_ENTRY = /"spec\.(?:.*\.kustomize\.)?images\[/;

/**
 * Whether an entry in `path` stops applying only because others stand in for it, so that nothing deployed falls.
 * `roots` are the folders whose builds it was part of.
 */
export async function isTakenOver(
  after: Snapshot,
  changes: PinChange[],
  path: string,
  roots: string[],
  { deployed: { before: was }, fallen }: Inheritance,
): Promise<boolean> {
  if (fallen.length === 0) return false;
  const added = changes.flatMap((change) => (change.after && !change.before ? [change.after] : []));
  if (added.some(({ key, image, tag }) => APPLICATION_ENTRY.test(key) && image === was?.image && tag === was.tag))
    return true;
  const [folder] = roots;
  if (isArgoSource(path) || folder === undefined || roots.length > 1) return false;
  const origins = new Map(fallen.map(({ id, origin }) => [id, origin]));
  const builds = await buildsAbove(
    after,
    folder,
    added.filter(({ file }) => file !== path),
  );
  for (const [root, argoSource] of builds) {
    if ((await after.build(root, argoSource)).some(({ id, origin }) => origins.get(id) === origin)) return false;
  }
  return builds.length > 0;
}

/**
 * What deploys in a folder's place: its applications in Argo CD, or else the overlays on it. Those count only if the
 * commit gives one of them an entry, since a folder may be deployed and be a base too.
 */
async function buildsAbove(after: Snapshot, folder: string, added: PlacedPin[]): Promise<[string, string?][]> {
  const argo = await after.argoSourcesIn(folder);
  if (argo.length > 0) return argo.map(({ file }) => [folder, file]);
  const gaining = new Set(added.map(({ file }) => file).filter(isOverlayFile));
  const above = gaining.size > 0 ? await after.includersOf(folder) : [];
  return above.some(({ file }) => gaining.has(file)) ? above.map(({ file }) => [posix.dirname(file)]) : [];
}
