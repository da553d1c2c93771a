import type { ImagePolicy } from "../types.ts";
import { child, type Node, scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";

/** Other projects have a kind of this name too. A kustomize patch may leave out `apiVersion`. */
export function isImagePolicy(root: Node): boolean {
  if (scalarAt(root, "kind")?.text !== "ImagePolicy") return false;
  return scalarAt(root, "apiVersion")?.text.startsWith("image.toolkit.fluxcd.io/") ?? true;
}

/** The Flux ImagePolicy that starts at this node. */
export function imagePolicyAt({ node, document }: NodeContext): ImagePolicy | undefined {
  if (node !== document.root || !isImagePolicy(node)) return undefined;
  const [metadata, spec] = [child(node, "metadata"), child(node, "spec")];
  const name = scalarAt(metadata, "name")?.text;
  if (!name) return undefined;
  const policy: ImagePolicy = { name, namespace: scalarAt(metadata, "namespace")?.text ?? "" };
  const reference = child(spec, "imageRepositoryRef");
  const repository = scalarAt(reference, "name")?.text;
  if (repository) policy.repository = `${scalarAt(reference, "namespace")?.text ?? ""}:${repository}`;
  for (const field of ["pattern", "extract"] as const) {
    const text = scalarAt(child(spec, "filterTags"), field)?.text;
    if (text) policy[field] = text;
  }
  for (const by of ["semver", "alphabetical", "numerical"] as const) {
    const choice = child(child(spec, "policy"), by);
    if (choice?.kind !== "map") continue;
    policy.by = by;
    const range = scalarAt(choice, "range")?.text;
    if (by === "semver" && range) policy.range = range;
    if (by !== "semver" && scalarAt(choice, "order")?.text.toLowerCase() === "desc") policy.descending = true;
    break;
  }
  return policy;
}
