import { groupBy } from "../group-by.ts";
import type { FileChange, ImagePolicy } from "../pins/types.ts";
import type { ImagePolicyEdit, Step } from "./step.ts";

/** Every ImagePolicy of one name on a branch. */
export interface NamedPolicies {
  byFile: Map<string, ImagePolicy[]>;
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

function byName(policies: ImagePolicy[] = []): Map<string, ImagePolicy[]> {
  return groupBy(policies, ({ name }) => name);
}

export function imagePolicyEdits(files: FileChange[]): ImagePolicyEdit[] {
  return files.flatMap(({ path, before, after }) => {
    if (!before?.filePins.imagePolicies && !after?.filePins.imagePolicies) return [];
    const [earlier, later] = [byName(before?.filePins.imagePolicies), byName(after?.filePins.imagePolicies)];
    return [...new Set([...earlier.keys(), ...later.keys()])]
      .filter((name) => fingerprint(earlier.get(name) ?? []) !== fingerprint(later.get(name) ?? []))
      .map((name) => ({ file: path, name, policies: later.get(name) ?? [] }));
  });
}

/** Applies a step's edits. Moving an ImagePolicy to another file does not change its `editor`. */
export function afterEdits(existing: NamedPolicies | undefined, edits: ImagePolicyEdit[], step: Step): NamedPolicies {
  const byFile = new Map(existing?.byFile);
  for (const { file, policies } of edits) {
    if (policies.length > 0) byFile.set(file, policies);
    else byFile.delete(file);
  }
  const isSame =
    existing && fingerprint([...existing.byFile.values()].flat()) === fingerprint([...byFile.values()].flat());
  return { byFile, editor: isSame ? existing.editor : step, selectors: new Map() };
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
