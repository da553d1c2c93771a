import type { FluxRepository, ImagePolicy, PlacedPin } from "../pins/types.ts";
import type { NamedPolicies } from "./image-policies.ts";

/** Finds the Flux objects of one name on a branch. */
export type FindNamed = (name: string) => NamedPolicies | undefined;

/** The name in a `namespace:name`. */
export function nameIn(reference: string): string {
  return reference.slice(reference.indexOf(":") + 1);
}

/** The names of the Flux objects that a pin refers to. */
export function namesUsedBy({ marker, helmRepository }: PlacedPin): string[] {
  return [marker, helmRepository].filter((it) => it !== undefined).map(nameIn);
}

/** Kustomize often sets the namespace, so where either side has none, any matches. */
function isMeant(reference: string, { namespace }: ImagePolicy | FluxRepository): boolean {
  return !namespace || reference.startsWith(":") || reference.startsWith(`${namespace}:`);
}

/** Every object that a `namespace:name` may mean. Clusters and patches may each have one. */
export function fluxRepositoriesNamed(
  find: FindNamed,
  kind: FluxRepository["kind"],
  reference: string,
): FluxRepository[] {
  const all = [...(find(nameIn(reference))?.repositoriesByFile.values() ?? [])].flat();
  return all.filter((it) => it.kind === kind && isMeant(reference, it));
}

/** The ImageRepositories that a marker's ImagePolicy may read. None, if it may read one that the branch lacks. */
export function imageRepositoriesOf(find: FindNamed, marker: string): FluxRepository[] {
  const policies = [...(find(nameIn(marker))?.byFile.values() ?? [])].flat().filter((it) => isMeant(marker, it));
  const ownNamespace = marker.slice(0, marker.indexOf(":"));
  const found = [...new Set(policies.flatMap(({ repository }) => repository ?? []))].map((reference) =>
    fluxRepositoriesNamed(find, "ImageRepository", reference.startsWith(":") ? ownNamespace + reference : reference),
  );
  return found.some((it) => it.length === 0) ? [] : found.flat();
}
