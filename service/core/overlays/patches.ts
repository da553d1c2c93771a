import { type Container, containerOf } from "./container.ts";
import type { PatchTarget } from "./kustomization.ts";
import type { Manifest, PatchOperation, Resource } from "./manifest.ts";

/** A pointer to a list of containers, to one of them, or to anything that holds them. */
const HOLDS_CONTAINERS = /^(?:\/(?:spec|template|jobTemplate))*(?:\/(?:containers|initContainers)(?:\/(?:\d+|-))?)?$/;

/** The resources that a patch applies to. If that is not certain, all that it might apply to. */
function select(containers: Container[], target: PatchTarget): { resources: Set<Resource>; isCertain: boolean } {
  const { kind, name, namespace, hasSelector } = target;
  const isPlain = /^[\w.-]*$/.test(kind + name);
  const ofKind = containers.map((it) => it.resource).filter((it) => !isPlain || !kind || it.kind === kind);
  if (!isPlain) return { resources: new Set(ofKind), isCertain: false };
  const named = new Set(ofKind.filter((it) => !name || it.name === name));
  // A prefix or a suffix may have been added since.
  if (named.size === 0) return { resources: new Set(ofKind.filter((it) => name.includes(it.name))), isCertain: false };
  return { resources: named, isCertain: !hasSelector && !(namespace && named.size > 1) };
}

/** Applies the patches in one file or string. What cannot be followed exactly leaves the containers in doubt. */
export function applyPatches(
  before: Container[],
  { resources, operations }: Manifest,
  target: PatchTarget | undefined,
  file: string,
): Container[] {
  const doubted = (it: Container): Container => ({ ...it, doubt: `a patch in ${file} may change its images` });
  let containers = before;
  for (const patch of resources.filter((it) => it.isDestructive || it.containers.length > 0)) {
    const chosen = select(containers, target ?? { ...patch, hasSelector: false });
    const images = new Map(patch.containers.flatMap(({ name, image }) => (image ? [[name, image]] : [])));
    const present = containers;
    containers = containers.map((it) => {
      if (!chosen.resources.has(it.resource)) return it;
      const image = images.get(it.name);
      if (patch.isDestructive || (image && !chosen.isCertain)) return doubted(it);
      return image
        ? { ...it, image, origin: file, entry: undefined, pointer: undefined }
        : { ...it, pointer: undefined };
    });
    const ids = new Set(present.map(({ id }) => id));
    for (const resource of chosen.isCertain ? chosen.resources : []) {
      const added = patch.containers.filter(({ image }) => image).map((spec) => containerOf(resource, spec, file));
      containers.push(...added.filter(({ id }) => !ids.has(id)).map((it) => ({ ...it, pointer: undefined })));
    }
  }
  if (!target || operations.length === 0) return containers;
  const chosen = select(containers, target);
  return containers.map((it) => {
    if (!chosen.resources.has(it.resource)) return it;
    return operations.reduce((now, operation) => operate(now, operation, chosen.isCertain, file) ?? doubted(now), it);
  });
}

/** The container after a JSON patch's operation, or undefined if that is not certain. */
function operate(
  container: Container,
  operation: PatchOperation,
  isCertain: boolean,
  file: string,
): Container | undefined {
  const { op, path, value } = operation;
  // Appending moves no other container.
  if (op === "test" || (op === "add" && path.endsWith("/-"))) return container;
  if (HOLDS_CONTAINERS.test(path)) return undefined;
  if (!/ontainers\/\d+\/image$/.test(path)) return container;
  if (container.pointer === undefined) return undefined;
  if (path !== `${container.pointer}/image`) return container;
  const isSet = isCertain && value !== undefined && (op === "replace" || op === "add");
  return isSet ? { ...container, image: value, origin: file, entry: undefined } : undefined;
}
