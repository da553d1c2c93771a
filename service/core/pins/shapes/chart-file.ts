import { scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { type FoundPin, releaseIn, type Shape } from "./shape.ts";

/** A chart's own `version` and `appVersion`, in Chart.yaml. */
export const chartFile: Shape = {
  prefilter: /appVersion/,
  startsAt: "scalar",
  find({ node, key, place, parent, document }: NodeContext): FoundPin[] {
    if (document.role !== "chart" || node.kind !== "scalar" || parent?.node !== document.root) return [];
    const release = key === "version" || key === "appVersion" ? releaseIn(node) : undefined;
    const image = scalarAt(document.root, "name")?.text ?? "";
    return release ? [{ place, kind: "chart", image, ...release, scalars: [node] }] : [];
  },
};
