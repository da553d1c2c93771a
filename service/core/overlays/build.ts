import { posix } from "node:path";
import { type Container, containerOf } from "./container.ts";
import { applyEntry, givesVersion, type ImageEntry, matchesImage } from "./image-entry.ts";
import { type Kustomization, type ManifestSource, resolveLocal } from "./kustomization.ts";
import type { Manifest } from "./manifest.ts";
import { applyPatches } from "./patches.ts";

export const MAX_OVERLAY_FILES = 2000;
const MAX_DEPTH = 100;
/** Bases that include one another many times over multiply, even with no cycle. */
const MAX_WORK = 1_000_000;

export interface OverlayFile {
  file: string;
  kustomization: Kustomization;
}

/** What each path is in one commit. A folder stands for its kustomization. A path that is not there is absent. */
export type OverlaySources = ReadonlyMap<string, OverlayFile | Manifest>;

/** `kustomize build` would fail, or is too much work to follow. */
export class CannotBuild extends Error {}

/**
 * The containers that `kustomize build` gives for a folder, from local files alone. `overrides` are Argo CD's entries,
 * which replace the kustomization's own for the same name. Throws `CannotBuild`.
 */
export function buildOverlay(
  sources: OverlaySources,
  folder: string,
  overrides?: OverlayFile,
  onWork?: (steps: number) => void,
): Container[] {
  const root = sources.get(folder);
  return root && "file" in root ? new Builder(sources, onWork).build(root, [], overrides) : [];
}

class Builder {
  private readonly open: string[] = [];
  private work = 0;

  constructor(
    private readonly sources: OverlaySources,
    private readonly onWork?: (steps: number) => void,
  ) {}

  /** A component also transforms the containers that its parent has gathered so far. */
  build({ file, kustomization }: OverlayFile, gathered: Container[], overrides?: OverlayFile): Container[] {
    this.enter(posix.dirname(file));
    const { resources, components, patches, entries, rewrites } = kustomization;
    let containers = gathered.concat(resources.flatMap((path) => this.containersAt(resolveLocal(file, path))));
    for (const written of components) {
      const component = this.sourceAt(resolveLocal(file, written));
      if (component && "file" in component) containers = this.build(component, containers);
      else containers = inDoubt(containers, `the component ${written} is not in this repository`);
    }
    for (const patch of patches) {
      const manifest = this.manifestOf(file, patch);
      const origin = patch.path === undefined ? file : (resolveLocal(file, patch.path) ?? file);
      this.spend(containers.length * (1 + (manifest?.resources.length ?? 0) + (manifest?.operations.length ?? 0)));
      if (manifest) containers = applyPatches(containers, manifest, patch.target, origin);
      else containers = inDoubt(containers, `the patch ${patch.path} is not in this repository`);
    }
    const replacing = overrides?.kustomization.entries ?? [];
    const names = new Set(replacing.map(({ name }) => name));
    for (const entry of entries) if (!names.has(entry.name)) containers = this.apply(containers, entry, file);
    for (const entry of replacing) containers = this.apply(containers, entry, overrides?.file ?? file);
    if (rewrites.some((it) => this.manifestOf(file, it)?.mentionsImages ?? true))
      containers = inDoubt(containers, `replacements or transformers in ${file} may change its images`);
    this.open.pop();
    return containers;
  }

  private enter(folder: string): void {
    const start = this.open.indexOf(folder);
    if (start >= 0)
      throw new CannotBuild(`its bases form a cycle: ${[...this.open.slice(start), folder].join(" -> ")}`);
    if (this.open.push(folder) > MAX_DEPTH) throw new CannotBuild(`its bases nest more than ${MAX_DEPTH} deep`);
  }

  private spend(work: number): void {
    this.work += work;
    this.onWork?.(work);
    if (this.work > MAX_WORK) throw new CannotBuild(`building it takes more than the limit of ${MAX_WORK} steps`);
  }

  private sourceAt(path: string | undefined): OverlayFile | Manifest | undefined {
    // Resolving a path costs about as much as this many steps on containers.
    this.spend(20);
    return path === undefined ? undefined : this.sources.get(path);
  }

  private manifestOf(file: string, { path, inline }: ManifestSource): Manifest | undefined {
    const source = inline ?? this.sourceAt(resolveLocal(file, path));
    return source && "file" in source ? undefined : source;
  }

  /** A remote, or a file that is made at deploy time, adds nothing that can be seen. */
  private containersAt(path: string | undefined): Container[] {
    const source = this.sourceAt(path);
    if (!source || path === undefined) return [];
    const containers =
      "file" in source
        ? this.build(source, [])
        : source.resources.flatMap((resource) => resource.containers.map((it) => containerOf(resource, it, path)));
    this.spend(containers.length);
    return containers;
  }

  private apply(containers: Container[], entry: ImageEntry, file: string): Container[] {
    this.spend(containers.length);
    return containers.map((it) => {
      if (!matchesImage(entry, it.image)) return it;
      const image = applyEntry(entry, it.image);
      if (givesVersion(entry)) return { ...it, image, origin: file, entry };
      return entry.tagSuffix ? { ...it, image, doubt: `${file} adds a tagSuffix` } : { ...it, image };
    });
  }
}

function inDoubt(containers: Container[], doubt: string): Container[] {
  return containers.map((it) => ({ ...it, doubt: it.doubt ?? doubt }));
}
