import { scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { type FoundPin, projectName, releaseIn, type Shape } from "./shape.ts";

/** The URL of the repository whose ref this is, "" if a patch leaves it out, or undefined if it is no ref. */
function repositoryOf({ key, parent, document }: NodeContext): string | undefined {
  if (key === "targetRevision") return scalarAt(parent?.node, "repoURL")?.text ?? "";
  const isRef = (key === "tag" || key === "commit") && parent?.key === "ref" && document.kind === "GitRepository";
  return isRef ? (scalarAt(parent.parent?.node, "url")?.text ?? "") : undefined;
}

/** Argo CD's `targetRevision` with no chart, and a Flux GitRepository's `ref.tag` or `ref.commit`. */
export const gitRef: Shape = {
  prefilter: /targetRevision|GitRepository/,
  startsAt: "scalar",
  find(context: NodeContext): FoundPin[] {
    const { node, place } = context;
    const url = repositoryOf(context);
    if (url === undefined || node.kind !== "scalar") return [];
    const release = releaseIn(node);
    const image = projectName(url);
    const pulledAs = url.startsWith("oci://") ? image : undefined;
    return release ? [{ place, kind: "other", image, pulledAs, ...release, scalars: [node] }] : [];
  },
};
