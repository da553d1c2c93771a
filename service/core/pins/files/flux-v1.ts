import { child, type Node, scalarAt } from "../yaml/tree.ts";

const FILTER_PREFIXES = ["fluxcd.io/tag.", "filter.fluxcd.io/", "flux.weave.works/tag."];
const SEMVER_FILTER = /^semver:\s*(.*)/;
const CONTAINER = /(?:^|\.)(?:initC|c)ontainers\[([^\]]+)\]\.image$/;
const HELM_VALUE = /^spec\.values(?:\.(?!image$)([^.]+))?(?:\.image)?$/;
const PATH_ANNOTATION = /^(?:repository|tag)\.fluxcd\.io\/(.+)$/;

/** The range of the Flux v1 `semver:` annotation that this document has for the pin at `place`. */
export function semverFilterOf(root: Node, place: string): string | undefined {
  const annotations = child(child(root, "metadata"), "annotations");
  if (!annotations) return undefined;
  const helm = /^(?:Flux)?HelmRelease$/.test(scalarAt(root, "kind")?.text ?? "");
  const container = helm ? helmContainer(annotations, place) : CONTAINER.exec(place)?.[1];
  if (container === undefined) return undefined;
  const filter = FILTER_PREFIXES.map((prefix) => scalarAt(annotations, prefix + container)).find(Boolean);
  return SEMVER_FILTER.exec(filter?.text.trim() ?? "")?.[1];
}

/** Whether an annotation keeps Flux v1 from updating this document. */
export function isLocked(root: Node): boolean {
  const annotations = child(child(root, "metadata"), "annotations");
  return ["fluxcd.io/locked", "flux.weave.works/locked"].some((key) => scalarAt(annotations, key)?.text === "true");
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
