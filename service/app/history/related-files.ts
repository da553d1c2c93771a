import { posix } from "node:path";
import { isOverlayFile, KUSTOMIZATION_NAMES, parseOverlay, referencesOf } from "../../core/overlays/kustomization.ts";
import { formatOf } from "../../core/pins/files/format.ts";
import { decodeText } from "../../core/pins/text.ts";
import type { CustomPin } from "../../core/pins/types.ts";
import { customPinsFor } from "../../core/policy/custom-pins.ts";
import { oneAhead, slices } from "../../infra/batches.ts";
import type { Repository } from "../../infra/git/repository.ts";
import type { PathEdit, PathHistory } from "./path-history.ts";

const FILES_AT_ONCE = 200;

/** The text that each edit gave its file, in batches. */
function textsOf(repository: Repository, edits: PathEdit[]): AsyncGenerator<{ path: string; text: string }[]> {
  const written = edits.flatMap(({ path, after }) => (after ? [{ path, after }] : []));
  return oneAhead(slices(written, FILES_AT_ONCE), async (batch) => {
    const objects = await repository.objects(batch.map(({ after }) => after));
    return batch.map(({ path }, index) => ({ path, text: decodeText(objects[index]?.content ?? Buffer.of()) ?? "" }));
  });
}

/** A HelmRelease says "HelmRepository" too, but seldom "url". */
function mayHoldFluxObject(text: string): boolean {
  return /Image(?:Policy|Repository)/.test(text) || (text.includes("HelmRepository") && /\burl\b/.test(text));
}

/** The files that ever may have held a Flux object of these names. Any file can, so all are searched, but not parsed. */
export async function fluxObjectFiles(
  repository: Repository,
  history: PathHistory,
  names: string[],
  customPins: CustomPin[],
): Promise<string[]> {
  const isRead = (path: string): boolean => formatOf(path) !== "none" || customPinsFor(customPins, path).length > 0;
  const edits = [...(await history.all())].flatMap(([path, own]) => (isRead(path) ? own : []));
  const found = new Set<string>();
  for await (const batch of textsOf(repository, edits)) {
    for (const { path, text } of batch) {
      if (mayHoldFluxObject(text) && names.some((name) => text.includes(name))) found.add(path);
    }
  }
  return [...found];
}

/**
 * The files that these overlays were ever built from. An edit of one can make an overlay's entry stop matching. A
 * component acts on whatever uses it, so for one of those the answer is every file.
 */
export async function overlaySources(repository: Repository, history: PathHistory, files: string[]): Promise<string[]> {
  const byPath = await history.all();
  const kustomizationsIn = (folder: string): string[] => KUSTOMIZATION_NAMES.map((name) => posix.join(folder, name));
  const sources = new Set(files.flatMap((file) => kustomizationsIn(posix.dirname(file))));
  // A loop over a set also visits what it adds.
  for (const path of sources) {
    for await (const batch of textsOf(repository, isOverlayFile(path) ? (byPath.get(path) ?? []) : [])) {
      for (const kustomization of batch.flatMap(({ text }) => parseOverlay(path, text) ?? [])) {
        if (kustomization.isComponent && files.includes(path)) return [...byPath.keys()];
        for (const named of referencesOf(path, kustomization)) {
          for (const source of [named, ...kustomizationsIn(named)]) sources.add(source);
        }
      }
    }
  }
  return [...sources];
}
