import type { NodeContext } from "../yaml/walk.ts";
import { BARE_TAG, imageBeside } from "./image-beside.ts";
import { isMarked } from "./own-marker.ts";
import { type FoundPin, isImageKey, releaseIn, type Shape, versionIn } from "./shape.ts";

const TAG_ANYWHERE = /docker[_-]?tag$/i;
const TAG_PARAMETER = /(?:tag|image[_-]?version)$/i;
const IN_PARAMETERS = /(?:^|\.)helm\.parameters\./;
/** As in `USE_LATEST_TAG=true`. */
const SWITCH = /^(?:true|false)$/i;

/** Whether this is a variable of an env file or of Flux's `postBuild.substitute`. */
function isVariable({ parent, document }: NodeContext): boolean {
  return document.role === "env" || (parent?.key === "substitute" && parent.parent?.key === "postBuild");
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
      const isTag = amongVariables && BARE_TAG.test(node.text);
      return isTag ? [{ ...pin, ...versionIn(node), dependsOnValue: true }] : [];
    }
    const mayBeTag = amongVariables || IN_PARAMETERS.test(place);
    if (TAG_ANYWHERE.test(key) || (mayBeTag && TAG_PARAMETER.test(key))) {
      const version = versionIn(node);
      return version ? [{ ...pin, image: imageBeside(context.parent?.node, key), ...version }] : [];
    }
    const release = amongVariables ? releaseIn(node) : undefined;
    return release ? [{ ...pin, kind: "other", ...release }] : [];
  },
};
