import { child, type Node, scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { type FoundPin, projectName } from "./shape.ts";

const OCI = "oci://";

/** What the file says of the registry that has a chart. `context` is that of its version. */
export function chartOrigin(chart: string, context: NodeContext): Pick<FoundPin, "pulledAs" | "helmRepository"> {
  const { parent, document } = context;
  const reference = child(parent?.node, "sourceRef");
  const name = scalarAt(reference, "name")?.text;
  if (!name || scalarAt(reference, "kind")?.text !== "HelmRepository") return { pulledAs: ociName(chart, context) };
  const namespace = scalarAt(reference, "namespace") ?? scalarAt(child(document.root, "metadata"), "namespace");
  return { helmRepository: `${namespace?.text ?? ""}:${name}` };
}

function ociName(chart: string, { parent, document }: NodeContext): string | undefined {
  if (!chart) return undefined;
  if (chart.startsWith(OCI)) return projectName(chart);
  const beside = (key: string): string | undefined => scalarAt(parent?.node, key)?.text || undefined;
  const [argo, url] = [beside("repoURL"), beside("repository") ?? beside("repo")];
  // Argo CD takes a URL with no scheme for a registry. One with oci:// may end in the chart's name already.
  if (argo?.startsWith(OCI) && projectName(argo).endsWith(`/${chart}`)) return projectName(argo);
  if (argo) return argo.startsWith(OCI) || !/:\/\/|@/.test(argo) ? projectName(`${argo}/${chart}`) : undefined;
  if (url) return url.startsWith(OCI) ? projectName(`${url}/${chart}`) : undefined;
  const [alias = "", ...path] = chart.split("/");
  const registry = helmfileRegistries(document.root).get(alias);
  return registry && path.length > 0 ? projectName([registry, ...path].join("/")) : undefined;
}

const registriesByRoot = new WeakMap<Node, Map<string, string>>();

/** The URLs of a Helmfile's OCI `repositories`, by name. */
function helmfileRegistries(root: Node): Map<string, string> {
  let registries = registriesByRoot.get(root);
  if (registries) return registries;
  registries = new Map();
  const list = child(root, "repositories");
  for (const item of list?.kind === "list" ? list.items : []) {
    const [name, url, oci] = ["name", "url", "oci"].map((key) => scalarAt(item, key)?.text);
    if (name && url && (oci === "true" || url.startsWith(OCI))) registries.set(name, url);
  }
  registriesByRoot.set(root, registries);
  return registries;
}
