import { splitSections, Unreadable } from "../pins/yaml/parse.ts";
import { parseFast } from "../pins/yaml/quick-tree.ts";
import { AliasBudget, child, type Node, parseFull, scalarAt } from "../pins/yaml/tree.ts";

/** A container as a manifest or a strategic merge patch writes it. */
export interface ContainerSpec {
  name: string;
  /** Absent in a patch that leaves the image alone. */
  image: string | undefined;
  /** Its JSON pointer, such as `/spec/containers/0`. */
  pointer: string;
}

export interface Resource {
  kind: string;
  name: string;
  namespace: string;
  containers: ContainerSpec[];
  /** As a patch, it deletes or replaces the resource or containers of it, with `$patch`. */
  isDestructive: boolean;
}

export interface PatchOperation {
  op: string;
  path: string;
  /** Absent unless the value is text. */
  value: string | undefined;
}

/** What `kustomize build` could do to images with one file: as resources, as a patch, or as a transformer. */
export interface Manifest {
  resources: Resource[];
  operations: PatchOperation[];
  mentionsImages: boolean;
}

/** The documents of a YAML text, or undefined if it does not parse. */
export function documentsOf(text: string): Node[] | undefined {
  const budget = new AliasBudget();
  try {
    return splitSections(text).flatMap((section) => parseFast(section, budget) ?? [...parseFull(section, budget)]);
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

export function itemsOf(node: Node | undefined): Node[] {
  return node?.kind === "list" ? node.items : [];
}

export function textAt(node: Node | undefined, key: string): string {
  return scalarAt(node, key)?.text ?? "";
}

export function parseManifest(text: string): Manifest {
  const documents = /ontainers|targets|\$patch|\bop["']?\s*:/.test(text) ? (documentsOf(text) ?? []) : [];
  const operations = documents.flatMap(itemsOf).map((item) => ({
    op: textAt(item, "op"),
    path: textAt(item, "path"),
    value: scalarAt(item, "value")?.text,
  }));
  const replacements = documents
    .flatMap((it) => (it.kind === "list" ? it.items : [it]))
    .filter((it) => child(it, "targets"));
  const mentionsImages = replacements.length > 0 ? replacements.some(maySetImages) : /image/i.test(text);
  return { resources: documents.flatMap(resourcesIn), operations, mentionsImages };
}

/** Of a replacement, only the targets count: its source may read an image. */
export function maySetImages(node: Node): boolean {
  if (node.kind === "scalar") return /image/i.test(node.text);
  const targets = child(node, "targets");
  return targets
    ? maySetImages(targets)
    : (node.kind === "list" ? node.items : [...node.entries.values()]).some(maySetImages);
}

function resourcesIn(root: Node): Resource[] {
  const [kind, metadata] = [textAt(root, "kind"), child(root, "metadata")];
  if (kind.endsWith("List")) return itemsOf(child(root, "items")).flatMap(resourcesIn);
  if (root.kind !== "map" || kind === "CustomResourceDefinition") return [];
  const [name, namespace] = [textAt(metadata, "name"), textAt(metadata, "namespace")];
  const resource: Resource = { kind, name, namespace, containers: [], isDestructive: false };
  addContainers(resource, root, "");
  return [resource];
}

/** Kustomize takes any list named `containers` or `initContainers`, at any depth. */
function addContainers(resource: Resource, node: Node, pointer: string): void {
  if (node.kind === "scalar") return;
  const isContainerList = /\/(?:containers|initContainers)$/.test(pointer);
  const isOnTheWay = /^(?:\/(?:spec|template|jobTemplate|containers|initContainers|\d+))*$/.test(pointer);
  if (isOnTheWay && child(node, "$patch")) resource.isDestructive = true;
  for (const [key, inner] of node.kind === "map" ? node.entries : node.items.entries()) {
    if (isContainerList && node.kind === "list") {
      const image = scalarAt(inner, "image")?.text;
      resource.containers.push({ name: textAt(inner, "name"), image, pointer: `${pointer}/${key}` });
    }
    addContainers(resource, inner, `${pointer}/${key}`);
  }
}
