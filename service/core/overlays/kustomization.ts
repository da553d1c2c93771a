import { posix } from "node:path";
import { lineCounterOf } from "../pins/files/section.ts";
import { child, type Node } from "../pins/yaml/tree.ts";
import { givesVersion, type ImageEntry, splitImage } from "./image-entry.ts";
import { documentsOf, itemsOf, type Manifest, maySetImages, parseManifest, textAt } from "./manifest.ts";

export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** A file that a kustomization names, or the text that it has in its place. */
export type ManifestSource = { path: string; inline?: undefined } | { path?: undefined; inline: Manifest };

export interface PatchTarget {
  kind: string;
  name: string;
  namespace: string;
  hasSelector: boolean;
}

/** What a kustomization does to images. Paths are as written. */
export interface Kustomization {
  isComponent: boolean;
  resources: string[];
  components: string[];
  /** In the order in which they apply. */
  patches: (ManifestSource & { target?: PatchTarget })[];
  entries: ImageEntry[];
  /** Its `replacements` and `transformers`, which run last and could set any image. */
  rewrites: ManifestSource[];
}

const EMPTY = { isComponent: false, resources: [], components: [], patches: [], entries: [], rewrites: [] };
const REMOTE = /:\/\/|^git@|^git::|\?|^(?:github\.com|gitlab\.com|bitbucket\.org)[/:]/;

/** Argo CD's file of overrides for the kustomization beside it, which Image Updater writes. */
export function isArgoSource(path: string): boolean {
  return /(?:^|\/)\.argocd-source[^/]*\.yaml$/.test(path);
}

export function isOverlayFile(path: string): boolean {
  return KUSTOMIZATION_NAMES.includes(posix.basename(path)) || isArgoSource(path);
}

/** The path from the repository's root. Undefined for a remote, or for what lies outside the repository. */
export function resolveLocal(file: string, written: string): string | undefined {
  if (REMOTE.test(written) || written.startsWith("/")) return undefined;
  const path = posix.join(posix.dirname(file), written).replace(/\/$/, "");
  return path === ".." || path.startsWith("../") ? undefined : path;
}

/** Every local file and folder that the kustomization in `file` names. */
export function referencesOf(file: string, { resources, components, patches, rewrites }: Kustomization): string[] {
  const written = [...resources, ...components, ...[...patches, ...rewrites].flatMap(({ path }) => path ?? [])];
  return written.flatMap((it) => resolveLocal(file, it) ?? []);
}

/** Reads a kustomization, or the entries of Argo CD's file. Undefined if it does not parse. */
export function parseOverlay(path: string, text: string): Kustomization | undefined {
  const documents = documentsOf(text);
  if (!documents) return undefined;
  const root = documents.find(({ kind }) => kind === "map");
  const lines = lineCounterOf(text);
  const linesOf = (node: Node): number[] =>
    (node.kind === "map" ? [...node.entries.values()] : [node]).flatMap((it) =>
      it.kind === "scalar" ? [lines.linePos(it.source.start).line] : [],
    );
  if (isArgoSource(path)) {
    const items = itemsOf(child(child(root, "kustomize"), "images"));
    return {
      ...EMPTY,
      entries: items.flatMap((it) => (it.kind === "scalar" ? [argoEntry(it.text, linesOf(it))] : [])),
    };
  }
  const list = (key: string): Node[] => itemsOf(child(root, key));
  const texts = (key: string): string[] => list(key).flatMap((it) => (it.kind === "scalar" ? [it.text] : []));
  return {
    isComponent: textAt(root, "kind") === "Component",
    resources: [...texts("resources"), ...texts("bases")],
    components: texts("components"),
    patches: [...list("patchesStrategicMerge"), ...list("patches"), ...list("patchesJson6902")].map(patchOf),
    entries: [...list("images"), ...list("imageTags")].map((item) => {
      const [name = "", newName = "", newTag = "", digest = "", tagSuffix = ""] = ENTRY_KEYS.map((key) =>
        textAt(item, key),
      );
      return { name, newName, newTag, digest, tagSuffix, lines: linesOf(item) };
    }),
    rewrites: [...list("replacements"), ...list("transformers")].map(sourceOf),
  };
}

const ENTRY_KEYS = ["name", "newName", "newTag", "digest", "tagSuffix"];

/** `[old=]new[:tag][@digest]`, as `kustomize edit set image` takes it. */
function argoEntry(text: string, lines: number[]): ImageEntry {
  const at = text.indexOf("=");
  const { name, tag, digest } = splitImage(text.slice(at + 1).trim());
  const names = at < 0 ? { name, newName: "" } : { name: text.slice(0, at).trim(), newName: name };
  return { ...names, newTag: tag, digest, tagSuffix: "", lines };
}

function sourceOf(node: Node): ManifestSource {
  const path = node.kind === "scalar" ? node.text : textAt(node, "path");
  if (path && !/\n|: /.test(path)) return { path };
  const text = path || textAt(node, "patch");
  return { inline: text ? parseManifest(text) : { resources: [], operations: [], mentionsImages: maySetImages(node) } };
}

function patchOf(node: Node): Kustomization["patches"][number] {
  const target = child(node, "target");
  if (!target) return sourceOf(node);
  const [kind, name, namespace] = [textAt(target, "kind"), textAt(target, "name"), textAt(target, "namespace")];
  const hasSelector = Boolean(textAt(target, "labelSelector") || textAt(target, "annotationSelector"));
  return { ...sourceOf(node), target: { kind, name, namespace, hasSelector } };
}

/** Equal for two versions of a file whose entries match the same images. Tags and remotes' refs are left out. */
export function structureOf({ resources, components, patches, entries }: Kustomization): string {
  const local = [resources, components].map((paths) => paths.filter((it) => !REMOTE.test(it)));
  const matching = entries.map((it) => [it.name, splitImage(it.newName).name, givesVersion(it)]);
  return JSON.stringify([local, matching, patches.map(({ path, inline }) => path ?? imageNamesIn(inline))]);
}

function imageNamesIn({ resources, operations }: Manifest): string[] {
  const images = [
    ...resources.flatMap(({ containers }) => containers.map(({ image }) => image)),
    ...operations.map(({ path, value }) => (path.endsWith("/image") ? value : undefined)),
  ];
  return images.flatMap((image) => (image ? [splitImage(image).name] : []));
}

/** The names that overlays above see in one version and not in the other, as when an entry gains a `newName`. */
export function renamedBetween(was: Kustomization | undefined, is: Kustomization | undefined): string[] {
  const renames = (it: Kustomization | undefined): string[] => [
    ...(it?.entries ?? []).flatMap(({ name, newName }) => (newName ? [`${name} ${splitImage(newName).name}`] : [])),
    ...(it?.patches ?? []).flatMap(({ inline }) => (inline ? imageNamesIn(inline) : [])),
  ];
  const [before, after] = [renames(was), renames(is)];
  const changed = [...before.filter((it) => !after.includes(it)), ...after.filter((it) => !before.includes(it))];
  return changed.flatMap((it) => it.split(" "));
}
