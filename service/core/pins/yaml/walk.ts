import { MAX_YAML_DEPTH } from "../../limits.ts";
import { imageName, parseReference } from "../image.ts";
import { tooDeep } from "./parse.ts";
import { child, type Node, scalarAt } from "./tree.ts";

/** What a file's name says of its keys: that they are a chart's, environment variables, or names in code. */
export type FileRole = "chart" | "env" | "code";

interface DocumentName {
  role?: FileRole;
  kind: string;
  /** `Kind/namespace/name`, or "" when the document has no name. */
  id: string;
  root: Node;
}

/** A node and its position in its document. */
export interface NodeContext {
  node: Node;
  /** Its key in the enclosing map. "" for the root and for list items. */
  key: string;
  place: string;
  parent?: NodeContext;
  document: DocumentName;
}

/** Skipped: a CRD's schema describes values and does not set them. */
const SCHEMA_KEY = "openAPIV3Schema";

export function placeOf(parentPlace: string, key: string): string {
  return parentPlace ? `${parentPlace}.${key}` : key;
}

export interface Walk {
  visit(context: NodeContext): void;
  /** Returns the node to walk instead of this one, or the node itself. */
  unflatten(context: NodeContext): Node;
  /** The kind to assume if the document has none. For a patch, it is the kind of its target. */
  kind: string;
  role?: FileRole;
}

/** Calls `visit` for every node, parents before children. */
export function walkNodes(root: Node, walk: Walk): void {
  const document = nameOf(root);
  document.kind ||= walk.kind;
  document.role = walk.role;
  descend({ node: root, key: "", place: "", parent: undefined, document }, walk, 0);
}

function descend(context: NodeContext, walk: Walk, depth: number): void {
  // Unflattening can deepen a tree that was within the limit.
  if (depth > MAX_YAML_DEPTH) throw tooDeep(0);
  context.node = walk.unflatten(context);
  walk.visit(context);
  const { node, place } = context;
  if (node.kind === "map") {
    for (const [key, value] of node.entries) {
      if (key === SCHEMA_KEY) continue;
      descend(
        { node: value, key, place: placeOf(place, key), parent: context, document: context.document },
        walk,
        depth + 1,
      );
    }
    for (const alternative of node.alternatives ?? []) descend({ ...context, node: alternative }, walk, depth);
  } else if (node.kind === "list") {
    for (const item of node.items) {
      // The items of a `kind: List` are documents in their own right.
      const own = context.key === "items" && context.document.kind.endsWith("List") ? nameOf(item) : undefined;
      const [where, document] = own?.id ? ["", own] : [`${place}[${label(item)}]`, context.document];
      descend({ node: item, key: "", place: where, parent: context, document }, walk, depth + 1);
    }
  }
}

/** Identifies a list item by its name. If that is an image name, only its last segment is used. */
function label(item: Node): string {
  const name = scalarAt(item, "name")?.text;
  if (name === undefined) return targetOf(item);
  const reference = /[/:]/.test(name) ? parseReference(name) : undefined;
  return reference ? imageName(reference.image) : name;
}

const TARGET_FIELDS = ["kind", "namespace", "name", "labelSelector", "annotationSelector"];

/** Identifies an item with no name: by a patch's target, or by the chart or path of an Argo CD source. */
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
