import { child, type Node, scalarAt } from "../yaml/tree.ts";

const FILTER_PREFIXES = ["fluxcd.io/tag.", "filter.fluxcd.io/", "flux.weave.works/tag."];
const CONTAINER = /(?:^|\.)(?:initC|c)ontainers\[([^\]]+)\]\.image$/;
const HELM_VALUE = /^spec\.values(?:\.(?!image$)([^.]+))?(?:\.image)?$/;
const PATH_ANNOTATION = /^(?:repository|tag)\.fluxcd\.io\/(.+)$/;

/** Whether a Flux v1 annotation on this document orders the pin at `place` by semver. */
export function hasSemverFilter(root: Node, place: string): boolean {
  const annotations = child(child(root, "metadata"), "annotations");
  if (!annotations) return false;
  const helm = /^(?:Flux)?HelmRelease$/.test(scalarAt(root, "kind")?.text ?? "");
  const container = helm ? helmContainer(annotations, place) : CONTAINER.exec(place)?.[1];
  if (container === undefined) return false;
  const filter = FILTER_PREFIXES.map((prefix) => scalarAt(annotations, prefix + container)).find(Boolean);
  return filter?.text.trim().startsWith("semver:") ?? false;
}

function helmContainer(annotations: Node, place: string): string | undefined {
  const match = HELM_VALUE.exec(place);
  return aliasesOf(annotations).get(place) ?? (match ? (match[1] ?? "chart-image") : undefined);
}

const aliasesByAnnotations = new WeakMap<Node, Map<string, string>>();

/** Maps places to container aliases. `tag.fluxcd.io/ALIAS: path.in.values` names a container anywhere in the values. */
function aliasesOf(annotations: Node): Map<string, string> {
  let aliases = aliasesByAnnotations.get(annotations);
  if (aliases) return aliases;
  aliases = new Map();
  for (const [key, path] of annotations.kind === "map" ? annotations.entries : []) {
    const alias = PATH_ANNOTATION.exec(key)?.[1];
    if (!alias || path.kind !== "scalar") continue;
    aliases.set(`spec.values.${path.text}`.replace(/\.(?:tag|repository)$/, ""), alias);
  }
  aliasesByAnnotations.set(annotations, aliases);
  return aliases;
}
