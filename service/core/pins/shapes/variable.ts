import type { Node } from "../yaml/tree.ts";
import type { NodeContext } from "../yaml/walk.ts";
import { namesAnImage } from "./image-string.ts";
import { isMarked } from "./own-marker.ts";
import { type FoundPin, isImageKey, referenceIn, releaseIn, type Shape, versionIn } from "./shape.ts";

const TAG_ANYWHERE = /docker[_-]?tag$/i;
const TAG_PARAMETER = /(?:tag|image[_-]?version)$/i;
const IN_PARAMETERS = /(?:^|\.)helm\.parameters\./;
/** As in `USE_LATEST_TAG=true`. */
const SWITCH = /^(?:true|false)$/i;
const BARE_VERSION = /^v?\d+(?:\.\d+)+(?:[-+][\w.+-]+)?$/;

/** Whether this is a variable of an env file or of Flux's `postBuild.substitute`. */
function isVariable({ parent, document }: NodeContext): boolean {
  return document.role === "env" || (parent?.key === "substitute" && parent.parent?.key === "postBuild");
}

const lowerCasedMaps = new WeakMap<Node, Map<string, Node>>();

function simplified(key: string): string {
  return key.replace(/[_-]/g, "").toLowerCase();
}

/** For `WEB_TAG`, the image in `WEB_IMAGE` or `WEB_REPOSITORY`. Then a new image starts a new pin. */
function imageBeside({ key, parent }: NodeContext): string {
  if (parent?.node.kind !== "map") return "";
  const entries =
    lowerCasedMaps.get(parent.node) ?? new Map([...parent.node.entries].map(([name, it]) => [simplified(name), it]));
  lowerCasedMaps.set(parent.node, entries);
  const stem = simplified(key).replace(/(?:tag|imageversion)$/, "");
  for (const ending of ["image", "imagename", "repository", "repo"]) {
    const sibling = entries.get(stem + ending);
    const reference = sibling?.kind === "scalar" && !BARE_VERSION.test(sibling.text) ? referenceIn(sibling) : undefined;
    if (reference && !reference.tag && namesAnImage(reference.image)) return reference.image;
  }
  return "";
}

/** A value whose name says what it is: `API_DOCKER_TAG` anywhere, and `webTag` or `CLI_VERSION` among variables. */
export const variable: Shape = {
  prefilter: /docker[_-]?tag|substitute|parameters/,
  startsAt: "scalar",
  find(context: NodeContext): FoundPin[] {
    const { node, key, place } = context;
    if (node.kind !== "scalar" || !/(?:tag|version|image)$/i.test(key)) return [];
    if (SWITCH.test(node.text) || isMarked(node)) return [];
    const pin = { place, image: "", scalars: [node] } satisfies FoundPin;
    const amongVariables = isVariable(context);
    if (isImageKey(key)) {
      const isTag = amongVariables && BARE_VERSION.test(node.text);
      return isTag ? [{ ...pin, ...versionIn(node), dependsOnValue: true }] : [];
    }
    const mayBeTag = amongVariables || IN_PARAMETERS.test(place);
    if (TAG_ANYWHERE.test(key) || (mayBeTag && TAG_PARAMETER.test(key))) {
      const version = versionIn(node);
      return version ? [{ ...pin, image: imageBeside(context), ...version }] : [];
    }
    const release = amongVariables ? releaseIn(node) : undefined;
    return release ? [{ ...pin, kind: "other", ...release }] : [];
  },
};
