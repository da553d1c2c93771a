import { groupBy } from "../group-by.ts";
import type { FileChange, FilePins, FluxRepository, ImagePolicy } from "../pins/types.ts";
import type { ImagePolicyEdit, Step } from "./step.ts";

/** Every ImagePolicy and Flux repository of one name on a branch. */
export interface NamedPolicies {
  name: string;
  byFile: Map<string, ImagePolicy[]>;
  repositoriesByFile: Map<string, FluxRepository[]>;
  /** The step that last changed what they select. */
  editor: Step;
  /** Caches the results of `selectorIn`, by namespace. */
  selectors: Map<string, Selector | undefined>;
}

/** The ImagePolicy that a marker names. */
export interface Selector {
  policy: ImagePolicy;
  editor: Step;
}

function selectionOf({ pattern, extract, by, descending, range }: ImagePolicy): string {
  return JSON.stringify([pattern, extract, by, descending, range]);
}

function fingerprint(policies: ImagePolicy[]): string {
  return [...new Set(policies.map((policy) => `${policy.namespace} ${selectionOf(policy)}`))].sort().join("\n");
}

type Named = Omit<ImagePolicyEdit, "file" | "name">;

function byName({ imagePolicies = [], repositories = [] }: Partial<FilePins> = {}): Map<string, Named> {
  const named = new Map<string, Named>();
  for (const [name, policies] of groupBy(imagePolicies, (it) => it.name)) named.set(name, { policies });
  for (const [name, own] of groupBy(repositories, (it) => it.name)) {
    named.set(name, { policies: [], ...named.get(name), repositories: own });
  }
  return named;
}

function contentOf({ policies = [], repositories = [] }: Partial<Named> = {}): string {
  return [...new Set([...policies, ...repositories].map((it) => JSON.stringify(it)))].sort().join("\n");
}

export function imagePolicyEdits(files: FileChange[]): ImagePolicyEdit[] {
  return files.flatMap(({ path, before, after }) => {
    if (![before, after].some((side) => side?.filePins.imagePolicies || side?.filePins.repositories)) return [];
    const [earlier, later] = [byName(before?.filePins), byName(after?.filePins)];
    return [...new Set([...earlier.keys(), ...later.keys()])]
      .filter((name) => contentOf(earlier.get(name)) !== contentOf(later.get(name)))
      .map((name) => ({ file: path, name, policies: [], ...later.get(name) }));
  });
}

/** Applies a step's edits. Moving an ImagePolicy to another file does not change its `editor`. */
export function afterEdits(
  name: string,
  existing: NamedPolicies | undefined,
  edits: ImagePolicyEdit[],
  step: Step,
): NamedPolicies {
  const byFile = new Map(existing?.byFile);
  const repositoriesByFile = new Map(existing?.repositoriesByFile);
  for (const { file, policies, repositories } of edits) {
    if (policies.length > 0) byFile.set(file, policies);
    else byFile.delete(file);
    if (repositories) repositoriesByFile.set(file, repositories);
    else repositoriesByFile.delete(file);
  }
  const isSame =
    existing && fingerprint([...existing.byFile.values()].flat()) === fingerprint([...byFile.values()].flat());
  return { name, byFile, repositoriesByFile, editor: isSame ? existing.editor : step, selectors: new Map() };
}

/**
 * Kustomize often sets the namespace, so a policy without one matches any. Undefined if the matching policies disagree.
 */
export function selectorIn(named: NamedPolicies | undefined, namespace: string): Selector | undefined {
  if (!named) return undefined;
  if (!named.selectors.has(namespace)) named.selectors.set(namespace, agreedSelector(named, namespace));
  return named.selectors.get(namespace);
}

function agreedSelector(named: NamedPolicies, namespace: string): Selector | undefined {
  const candidates = [...named.byFile.values()].flat().filter((it) => !it.namespace || it.namespace === namespace);
  const [policy] = candidates;
  if (!policy || candidates.some((other) => selectionOf(other) !== selectionOf(policy))) return undefined;
  return { policy, editor: named.editor };
}
