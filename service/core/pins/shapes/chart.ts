import { child, scalarAt } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { chartOrigin } from "./chart-origin.ts";
import { type FoundPin, projectName, releaseIn, type Shape } from "./shape.ts";

const VERSION_KEYS = new Set(["version", "targetRevision", "chartVersion"]);
const HELM_RELEASE = /(?:^|[ .])spec\.chart\.spec\.version$/;

/** The name of the chart that this is the version of, "" if a patch leaves it out, or undefined if it is no chart's. */
function chartOf({ key, place, parent, document }: NodeContext): string | undefined {
  const beside = (name: string): string | undefined => scalarAt(parent?.node, name)?.text || undefined;
  const named = beside("chart") ?? beside("chartName");
  if (named !== undefined || key !== "version") return named;
  if (HELM_RELEASE.test(place)) return "";
  const list = parent?.parent?.node.kind === "list" ? parent.parent.key : undefined;
  const isUnderName =
    list === "helmCharts" ||
    (list === "releases" && child(parent?.node, "inherit") !== undefined) ||
    (list === "dependencies" && document.role === "chart") ||
    (parent?.node === document.root && document.kind === "HelmChartInflationGenerator") ||
    (parent?.key === "chart" && /^(?:Flux)?HelmRelease$/.test(document.kind));
  return isUnderName ? beside("name") : undefined;
}

function sourceOf({ parent, document }: NodeContext): string | undefined {
  const url = ["repository", "repo", "repoURL"].map((key) => scalarAt(parent?.node, key)?.text).find(Boolean);
  if (url) return projectName(url);
  return document.role === "chart" ? "the folder charts/" : scalarAt(child(parent?.node, "sourceRef"), "name")?.text;
}

/** The version of a Helm chart in Flux, Argo CD, Helmfile, kustomize or a chart's `dependencies`. */
export const chartVersion: Shape = {
  prefilter: /chart(?![a-z])|chartName|helmChart|inherit/,
  startsAt: "scalar",
  find(context: NodeContext): FoundPin[] {
    const { node, key, place } = context;
    if (node.kind !== "scalar" || !VERSION_KEYS.has(key)) return [];
    const [chart, release] = [chartOf(context), releaseIn(node)];
    if (chart === undefined || !release) return [];
    const origin = { source: sourceOf(context), ...chartOrigin(chart, context) };
    return [{ place, kind: "chart", image: projectName(chart), ...origin, ...release, scalars: [node] }];
  },
};
