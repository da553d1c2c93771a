import { MAX_YAML_DEPTH } from "../../limits.ts";
import { imageName, parseReference } from "../image.ts";
import { tooDeep } from "./parse.ts";
import { child, type Node, scalarAt } from "./tree.ts";

export interface DocumentName {
  kind: string;
  /** `Kind/namespace/name`, or "" when the document has no name. */
  id: string;
  root: Node;
}

/** One node, and where it stands. */
export interface NodeContext {
  node: Node;
  /** Its key in the enclosing map. "" for the root and for list items. */
  key: string;
  place: string;
  parent?: NodeContext;
  document: DocumentName;
}

/** Describes values rather than setting them. */
const SCHEMA_KEY = "openAPIV3Schema";

export function placeOf(parentPlace: string, key: string): string {
  return parentPlace ? `${parentPlace}.${key}` : key;
}

export interface Walk {
  visit(site: NodeContext): void;
  /** What to walk in a node's stead. */
  unfold(site: NodeContext): Node;
  /** The kind of a document that states none, as a patch takes its target's. */
  kind: string;
}

/** Calls `visit` for every node, parents before children. */
export function visitSites(root: Node, walk: Walk): void {
  const document = nameOf(root);
  document.kind ||= walk.kind;
  descend({ node: root, key: "", place: "", parent: undefined, document }, walk, 0);
}

function descend(site: NodeContext, walk: Walk, depth: number): void {
  // Unfolding can deepen a tree that was within the limit.
  if (depth > MAX_YAML_DEPTH) throw tooDeep(0);
  site.node = walk.unfold(site);
  walk.visit(site);
  const { node, place } = site;
  if (node.kind === "map") {
    for (const [key, value] of node.entries) {
      if (key === SCHEMA_KEY) continue;
      descend({ node: value, key, place: placeOf(place, key), parent: site, document: site.document }, walk, depth + 1);
    }
  } else if (node.kind === "list") {
    for (const item of node.items) {
      // The items of a `kind: List` are documents in their own right.
      const own = site.key === "items" && site.document.kind.endsWith("List") ? nameOf(item) : undefined;
      const [where, document] = own?.id ? ["", own] : [`${place}[${label(item)}]`, site.document];
      descend({ node: item, key: "", place: where, parent: site, document }, walk, depth + 1);
    }
  }
}

/** An item's name. That may be an image's, whose registry is no part of the place. */
function label(item: Node): string {
  const name = scalarAt(item, "name")?.text;
  if (name === undefined) return targetOf(item);
  const reference = /[/:]/.test(name) ? parseReference(name) : undefined;
  return reference ? imageName(reference.image) : name;
}

const TARGET_FIELDS = ["kind", "namespace", "name", "labelSelector", "annotationSelector"];

/** What tells apart items with no name: a patch's target, or the chart or path of an Argo CD source. */
function targetOf(item: Node): string {
  if (child(item, "repoURL")) return (scalarAt(item, "chart") ?? scalarAt(item, "path"))?.text ?? "";
  const target = child(item, "target");
  return target ? TARGET_FIELDS.flatMap((field) => scalarAt(target, field)?.text || []).join("/") : "";
}

function nameOf(root: Node): DocumentName {
  const kind = scalarAt(root, "kind")?.text ?? "";
  const metadata = child(root, "metadata");
  const name = scalarAt(metadata, "name")?.text;
  return { kind, root, id: name ? `${kind}/${scalarAt(metadata, "namespace")?.text ?? ""}/${name}` : "" };
}
