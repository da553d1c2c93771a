import type { NodeContext } from "../yaml/walk.ts";
import { type FoundPin, projectName, type Shape } from "./shape.ts";

const LISTS = new Set(["resources", "bases", "components"]);
const REF = /^([^\s?]+)\?(?:[^\s&]*&)*?(?:ref|version)=([^\s&]+)(?:&\S*)?$/;
const MAX_URL_LENGTH = 1024;

/** A kustomize remote, or a Terraform module's `source`, with `?ref=v1.2.0`. */
export const remoteBase: Shape = {
  prefilter: /[?&](?:ref|version)=/,
  startsAt: "scalar",
  find({ node, key, place, parent }: NodeContext): FoundPin[] {
    const isRemote = parent?.node.kind === "list" ? LISTS.has(parent.key) : key === "source";
    if (!isRemote || node.kind !== "scalar" || node.text.length > MAX_URL_LENGTH) return [];
    const text = node.text.trim();
    const [, url, ref] = REF.exec(text) ?? [];
    if (!url || !ref) return [];
    const image = projectName(url);
    const tag = { text: ref, at: text.search(/(?<=[?&](?:ref|version)=)/), scalar: node };
    // The last segment is often just `default`, so the rest of the path tells remotes apart.
    const path = image.slice(image.indexOf("/") + 1);
    return [{ place: `${place}(${path})`, kind: "other", image, tag, scalars: [node] }];
  },
};
