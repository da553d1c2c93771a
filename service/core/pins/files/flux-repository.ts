import { projectName } from "../shapes/shape.ts";
import type { FluxRepository } from "../types.ts";
import { child, type Node, scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";

/** Other projects have kinds of these names too. A kustomize patch may leave out `apiVersion`. */
export function fluxRepositoryKindOf(root: Node): FluxRepository["kind"] | undefined {
  const kind = scalarAt(root, "kind")?.text;
  if (kind !== "ImageRepository" && kind !== "HelmRepository") return undefined;
  return (scalarAt(root, "apiVersion")?.text.includes(".toolkit.fluxcd.io/") ?? true) ? kind : undefined;
}

/** The Flux ImageRepository or HelmRepository that starts at this node. */
export function fluxRepositoryAt({ node, document }: NodeContext): FluxRepository | undefined {
  const kind = node === document.root ? fluxRepositoryKindOf(node) : undefined;
  if (!kind) return undefined;
  const [metadata, spec] = [child(node, "metadata"), child(node, "spec")];
  const name = scalarAt(metadata, "name")?.text;
  if (!name) return undefined;
  const repository: FluxRepository = { kind, name, namespace: scalarAt(metadata, "namespace")?.text ?? "" };
  if (kind === "HelmRepository") {
    const url = scalarAt(spec, "url")?.text;
    return url ? { ...repository, address: url.startsWith("oci://") ? projectName(url) : "" } : undefined;
  }
  const [image, list] = [scalarAt(spec, "image")?.text, child(spec, "exclusionList")];
  if (image) repository.address = image;
  if (list?.kind === "list") repository.exclusions = list.items.flatMap((it) => (it.kind === "scalar" ? it.text : []));
  return repository;
}
