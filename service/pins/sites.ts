import { imageName, parseReference } from "./image.ts";
import { child, type Node, scalarAt } from "./tree.ts";

export interface DocumentName {
  kind: string;
  /** `Kind/namespace/name`, or "" when the document has no name. */
  id: string;
  root: Node;
}

/** One node, and where it stands. */
export interface Site {
  node: Node;
  /** Its key in the enclosing map. "" for the root and for list items. */
  key: string;
  place: string;
  parent?: Site;
  document: DocumentName;
}

/** Describes values rather than setting them. */
const SCHEMA_KEY = "openAPIV3Schema";

export function placeOf(parentPlace: string, key: string): string {
  return parentPlace ? `${parentPlace}.${key}` : key;
}

/** Calls `visit` for every node, parents before children. */
export function visitSites(root: Node, visit: (site: Site) => void): void {
  descend({ node: root, key: "", place: "", document: nameOf(root) }, visit);
}

function descend(site: Site, visit: (site: Site) => void): void {
  visit(site);
  const { node, place } = site;
  if (node.kind === "map") {
    for (const [key, value] of node.entries) {
      if (key === SCHEMA_KEY) continue;
      descend({ node: value, key, place: placeOf(place, key), parent: site, document: site.document }, visit);
    }
  } else if (node.kind === "list") {
    for (const item of node.items) {
      // The items of a `kind: List` are documents in their own right.
      const own = site.key === "items" && site.document.kind.endsWith("List") ? nameOf(item) : undefined;
      const where = own?.id
        ? { place: "", document: own }
        : { place: `${place}[${label(item)}]`, document: site.document };
      descend({ node: item, key: "", parent: site, ...where }, visit);
    }
  }
}

/** An item's name. That may be an image's, whose registry is no part of the place. */
function label(item: Node): string {
  const name = scalarAt(item, "name")?.text ?? "";
  const reference = /[/:]/.test(name) ? parseReference(name) : undefined;
  return reference ? imageName(reference.image) : name;
}

function nameOf(root: Node): DocumentName {
  const kind = scalarAt(root, "kind")?.text ?? "";
  const metadata = child(root, "metadata");
  const name = scalarAt(metadata, "name")?.text;
  return { kind, root, id: name ? `${kind}/${scalarAt(metadata, "namespace")?.text ?? ""}/${name}` : "" };
}
