import type { ImageEntry } from "./image-entry.ts";
import type { ContainerSpec, Resource } from "./manifest.ts";

/** A container on its way through `kustomize build`. */
export interface Container {
  /** The same in every build that has it, whatever prefix or namespace it is given. */
  id: string;
  resource: Resource;
  name: string;
  /** Where it stands in its resource. Absent once a merge may have reordered the list. */
  pointer: string | undefined;
  image: string;
  /** The file that gave it its tag. */
  origin: string;
  /** The entry that did so, if any. */
  entry?: ImageEntry;
  /** Why `image` may not be what kustomize gives. */
  doubt?: string;
}

export function containerOf(
  resource: Resource,
  { name, image = "", pointer }: ContainerSpec,
  origin: string,
): Container {
  const id = [resource.kind, resource.namespace, resource.name, name].join("\0");
  return { id, resource, name, pointer, image, origin };
}
