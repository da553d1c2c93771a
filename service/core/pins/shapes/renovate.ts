import type { PinKind } from "../kind.ts";
import { commentsOf, type Scalar } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { type FoundPin, projectName, referenceIn, releaseIn, type ScalarPart, type Shape } from "./shape.ts";

const COMMENT = /(?:^|#)\s*renovate:(.{1,500})/;
const KINDS: Record<string, PinKind> = { docker: "image", helm: "chart" };
/** A comment may stand over a dependency's name, with the version further down. */
const NAME_KEY = /^(?:name|chart|repo|repository|registry|image)$/;
const VERSION_IN_URL = /(?<=[/=@])v?\d+(?:\.\d+)+(?:-[a-z]+\.?\d+)?(?=$|[/&?]|\.[a-z])/;

/** What a Renovate comment on this scalar says that it is. */
export function dependencyOf(scalar: Scalar): { kind: PinKind; image: string } | undefined {
  const settings = commentsOf(scalar)
    .map((comment) => COMMENT.exec(comment)?.[1])
    .find(Boolean);
  if (!settings) return undefined;
  const fields = new Map(Array.from(settings.matchAll(/(\w+)=(\S+)/g), ([, name, value]) => [name, value]));
  const datasource = fields.get("datasource") ?? (fields.has("image") ? "docker" : undefined);
  const name = fields.get("packageName") ?? fields.get("depName") ?? fields.get("image");
  if (!datasource && !name) return undefined;
  const kind = datasource && Object.hasOwn(KINDS, datasource) ? KINDS[datasource] : undefined;
  return { kind: kind ?? "other", image: projectName(name ?? "") };
}

function versionInUrl(scalar: Scalar): ScalarPart | undefined {
  const match = scalar.text.includes("://") ? VERSION_IN_URL.exec(scalar.text.trim()) : null;
  return match ? { text: match[0], at: match.index, scalar } : undefined;
}

/** The value under or beside `# renovate: datasource=docker depName=acme/web`. */
export const renovate: Shape = {
  prefilter: /renovate:/,
  startsAt: "scalar",
  find({ node, key, place }: NodeContext): FoundPin[] {
    const dependency = node.kind === "scalar" && dependencyOf(node);
    if (!dependency) return [];
    const pin = { place, ...dependency, scalars: [node], needsMarker: true } satisfies FoundPin;
    const reference = referenceIn(node);
    if (reference?.tag && !/^sha\d+$/.test(reference.image)) return [{ ...pin, ...reference }];
    const tag = versionInUrl(node);
    if (tag) return [{ ...pin, tag, dependsOnValue: true }];
    const release = NAME_KEY.test(key) ? undefined : releaseIn(node);
    return release ? [{ ...pin, ...release }] : [];
  },
};

/** Lets a Renovate comment give the kind, and any missing name, where a shape only guesses them from the key. */
export function withRenovate(shape: Shape): Shape {
  const refined = (found: FoundPin): FoundPin => {
    const dependency = dependencyOf(found.scalars[0]);
    return dependency ? { ...found, kind: dependency.kind, image: found.image || dependency.image } : found;
  };
  const find = (context: NodeContext): FoundPin[] => {
    const found = shape.find(context);
    return found.length === 0 ? found : found.map(refined);
  };
  return { ...shape, find };
}
