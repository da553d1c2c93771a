import { posix } from "node:path";
import { buildOverlay, CannotBuild, type OverlayFile, type OverlaySources } from "../../core/overlays/build.ts";
import type { Container } from "../../core/overlays/container.ts";
import { matchesImage } from "../../core/overlays/image-entry.ts";
import { componentChanges, type Inheritance, inheritances, type OverlaySide } from "../../core/overlays/inherit.ts";
import { isArgoSource, isOverlayFile, renamedBetween, structureOf } from "../../core/overlays/kustomization.ts";
import { placePins } from "../../core/pins/changes.ts";
import { readPinsWithoutParsing } from "../../core/pins/files/shortcut.ts";
import type { FileChange, PinChange, UnreadableFile } from "../../core/pins/types.ts";
import type { FileReader } from "./file-reader.ts";
import { Snapshot } from "./snapshot.ts";

/** The key of a container's image, or of an entry in a kustomization. */
const SEEN_BY_KUSTOMIZE = /ontainers\[[^\]]*\]\.image"|","images\[/;

const APPLICATION_ENTRY = /"spec\.(?:.*\.kustomize\.)?images\[/;

export interface OverlayResult {
  changes: PinChange[];
  unchecked: UnreadableFile[];
}

/**
 * Amends a commit's changes with what its overlays inherit. Other files are read only if an entry may have started or
 * stopped applying, so a commit that changes only tags costs nothing, however many overlays stand on its files.
 */
export async function withOverlays(
  reader: FileReader,
  { commit, previous }: { commit: string; previous?: string },
  files: FileChange[],
  changes: PinChange[],
): Promise<OverlayResult> {
  const restructured = files.filter((file) => mayBeRestructured(file, files));
  const renamed = changes.filter(
    ({ before, after }) => before && after && before.image !== after.image && SEEN_BY_KUSTOMIZE.test(after.key),
  );
  if (previous === undefined || restructured.length + renamed.length === 0) return { changes, unchecked: [] };
  const overlays = new OverlayChanges(reader, previous, commit, files, changes);
  for (const file of restructured) await overlays.checkEdited(file);
  for (const { before, after } of renamed)
    await overlays.checkAbove(after?.file ?? "", [before?.image ?? "", after?.image ?? ""]);
  return overlays.result;
}

function mayBeRestructured({ path, before, after }: FileChange, files: FileChange[]): boolean {
  if (!isOverlayFile(path) || after?.filePins.problem) return false;
  if (!before || !after) {
    // A kustomization that comes or goes takes its whole overlay with it, unless it only changes its name.
    const isHeir = (it: FileChange): boolean =>
      !it.before && isOverlayFile(it.path) && posix.dirname(it.path) === posix.dirname(path);
    return isArgoSource(path) || (!after && files.some(isHeir));
  }
  if (before.text === undefined || after.text === undefined) return false;
  return !readPinsWithoutParsing({ text: before.text, filePins: before.filePins }, after.text);
}

class OverlayChanges {
  readonly result: OverlayResult;
  private readonly before: Snapshot;
  private readonly after: Snapshot;
  private readonly checked = new Set<string>();

  constructor(
    private readonly reader: FileReader,
    previous: string,
    commit: string,
    private readonly files: FileChange[],
    private readonly written: PinChange[],
  ) {
    [this.before, this.after] = [new Snapshot(reader.blobs, previous), new Snapshot(reader.blobs, commit)];
    this.result = { changes: [...written], unchecked: [] };
  }

  async checkEdited(file: FileChange): Promise<void> {
    const { path } = file;
    const [was, is] = [file.before, file.after].map((side) =>
      side?.text === undefined ? undefined : this.after.overlayIn(path, side.blob, side.text),
    );
    if (was && is && structureOf(was) === structureOf(is)) return;
    if (was?.entries.length || is?.entries.length) await this.attempt(path, () => this.checkEntries(file));
    if (was && is && !is.isComponent && String(was.components) !== String(is.components))
      await this.attempt(path, () => this.checkComponents(path));
    const names = isArgoSource(path) ? [] : renamedBetween(was, is);
    if (names.length > 0) await this.checkAbove(path, names);
  }

  /** An image has a new name, so the entries in overlays above it may match no longer, or only now. */
  async checkAbove(file: string, names: string[]): Promise<void> {
    const paths = new Set([isOverlayFile(file) ? posix.dirname(file) : file]);
    for (const path of paths) {
      for (const overlay of await this.after.includersOf(path)) {
        const folder = posix.dirname(overlay.file);
        paths.add(folder);
        for (const it of [overlay, ...(await this.componentsOf(folder)), ...(await this.after.argoSourcesIn(folder))]) {
          const isAffected = it.kustomization.entries.some((entry) => names.some((name) => matchesImage(entry, name)));
          if (isAffected) await this.attempt(it.file, async () => this.checkEntries(await this.fileAt(it.file)));
        }
      }
    }
  }

  private async componentsOf(folder: string): Promise<OverlayFile[]> {
    const sources = await this.after.sourcesOf(folder, "components").catch((error) => {
      if (error instanceof CannotBuild) return new Map();
      throw error;
    });
    return [...sources.values()].filter((it): it is OverlayFile => "file" in it && it.kustomization.isComponent);
  }

  private async attempt(file: string, check: () => Promise<void>): Promise<void> {
    try {
      await check();
    } catch (error) {
      if (!(error instanceof CannotBuild)) throw error;
      this.reportUnchecked(file, error.message);
    }
  }

  private reportUnchecked(file: string, problem: string): void {
    const { unchecked } = this.result;
    if (!unchecked.some((it) => it.file === file)) unchecked.push({ file, problem, isOverlay: true });
  }

  private async fileAt(path: string): Promise<FileChange> {
    const changed = this.files.find((it) => it.path === path);
    if (changed) return changed;
    const [[file] = []] = await this.reader.changes([[{ path, after: await this.after.blobAt(path) }]]);
    return { path, before: file?.after, after: file?.after };
  }

  private async checkEntries(file: FileChange): Promise<void> {
    const { path } = file;
    if (this.checked.has(path)) return;
    this.checked.add(path);
    const roots = await this.rootsOf(file);
    const before = await this.sideOf(this.before, path, file.before, roots);
    const after = await this.sideOf(this.after, path, file.after, roots);
    const { found, doubts } = inheritances(path, before, after, this.written);
    if (doubts[0]) this.reportUnchecked(path, doubts[0]);
    const { changes } = this.result;
    for (const inheritance of found) {
      if (this.movesToApplication(inheritance) || (await this.isSetAbove(path, roots, inheritance))) continue;
      const index = inheritance.written ? changes.indexOf(inheritance.written) : changes.length;
      changes[index] = inheritance.deployed;
    }
  }

  /** Whether the commit gives a dropped entry's tag to a Flux Kustomization or an Argo CD Application instead. */
  private movesToApplication({ deployed: { before: was }, fallen }: Inheritance): boolean {
    const takesOver = ({ before, after }: PinChange): boolean =>
      !before &&
      after !== undefined &&
      APPLICATION_ENTRY.test(after.key) &&
      after.image === was?.image &&
      after.tag === was.tag;
    return fallen.length > 0 && this.written.some(takesOver);
  }

  /** The folders to build to see a file's entries at work: its own, or for a component, those of its users. */
  private async rootsOf({ path, after }: FileChange): Promise<string[]> {
    const folders = new Set([posix.dirname(path)]);
    if (after?.text === undefined || !this.after.overlayIn(path, after.blob, after.text)?.isComponent)
      return [...folders];
    const roots = new Set<string>();
    for (const folder of folders) {
      for (const { file, kustomization } of await this.after.includersOf(folder)) {
        (kustomization.isComponent ? folders : roots).add(posix.dirname(file));
      }
    }
    return [...roots];
  }

  private async sideOf(
    snapshot: Snapshot,
    path: string,
    side: FileChange["after"],
    roots: string[],
  ): Promise<OverlaySide> {
    const containers: Container[] = [];
    for (const root of roots) {
      const overrides = isArgoSource(path) ? overridesFor(path, await snapshot.argoSourcesIn(root)) : undefined;
      containers.push(...this.build(await snapshot.sourcesOf(root), root, overrides));
    }
    const entries = side?.text === undefined ? [] : (snapshot.overlayIn(path, side.blob, side.text)?.entries ?? []);
    return { pins: side ? placePins(path, side.filePins) : [], entries, containers };
  }

  private build(sources: OverlaySources, folder: string, overrides?: OverlayFile): Container[] {
    return buildOverlay(sources, folder, overrides, (work) => this.reader.blobs.spend(work));
  }

  /**
   * Whether a kustomization's entry is gone because others stand in for it: Argo CD's files beside it, or entries that
   * the commit has moved up into every overlay on it.
   */
  private async isSetAbove(path: string, [folder, ...others]: string[], { fallen }: Inheritance): Promise<boolean> {
    if (fallen.length === 0 || isArgoSource(path) || folder === undefined || others.length > 0) return false;
    const origins = new Map(fallen.map(({ id, origin }) => [id, origin]));
    const setsAll = async (root: string, overrides?: OverlayFile): Promise<boolean> =>
      this.build(await this.after.sourcesOf(root), root, overrides).every(
        ({ id, origin }) => origins.get(id) !== origin,
      );
    const argo = await this.after.argoSourcesIn(folder);
    const builds = argo.map(({ file }): [string, OverlayFile?] => [folder, overridesFor(file, argo)]);
    const gaining = new Set(this.written.flatMap(({ before, after }) => (after && !before ? [after.file] : [])));
    if (builds.length === 0 && [...gaining].some((file) => file !== path && isOverlayFile(file))) {
      const above = await this.after.includersOf(folder);
      if (above.some(({ file }) => gaining.has(file)))
        builds.push(...above.map(({ file }): [string] => [posix.dirname(file)]));
    }
    for (const [root, overrides] of builds) if (!(await setsAll(root, overrides))) return false;
    return builds.length > 0;
  }

  private async checkComponents(path: string): Promise<void> {
    const folder = posix.dirname(path);
    const [was, is] = [await this.before.sourcesOf(folder), await this.after.sourcesOf(folder)];
    const isSwapped = (origin: string): boolean => was.has(posix.dirname(origin)) !== is.has(posix.dirname(origin));
    const { changes } = this.result;
    for (const change of componentChanges(path, this.build(was, folder), this.build(is, folder), isSwapped)) {
      const isTaken = changes.some(({ before, after }) =>
        [before, after].some((pin) => pin?.file === path && pin.key === change.after?.key),
      );
      if (!isTaken) changes.push(change);
    }
  }
}

/** An application's own list of images replaces that in `.argocd-source.yaml`, which is for all. */
function overridesFor(path: string, present: OverlayFile[]): OverlayFile | undefined {
  const withEntries = present.filter(({ kustomization }) => kustomization.entries.length > 0);
  const shared = posix.join(posix.dirname(path), ".argocd-source.yaml");
  return withEntries.find(({ file }) => file === path) ?? withEntries.find(({ file }) => file === shared);
}
