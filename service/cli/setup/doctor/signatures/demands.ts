import { parseAllDocuments } from "yaml";
import { z } from "zod";

/** A sign that unsigned commits would be refused, or not deployed. */
export interface Demand {
  /** `habit`: commits are signed, on a host that has no setting for it. */
  by: "flux" | "argo" | "host" | "habit";
  /** A clause, such as "main requires signed commits". */
  text: string;
  /** For Argo CD, the keys that it trusts. */
  keyIds?: string[];
  /** For Flux, the URL of the repository that it verifies, if the file has it. */
  url?: string;
}

export interface SigningFacts {
  demands: Demand[];
  /** What could not be read, and may hold a demand. */
  unseen: string[];
}

const specSchema = z.object({ url: z.string().optional(), verify: z.object({ mode: z.string().nullish() }) });
const sourceSchema = z.object({ kind: z.literal("GitRepository"), spec: specSchema });
const patchSchema = z.object({ patch: z.string(), target: z.object({ kind: z.string().optional() }).optional() });
const operationSchema = z.object({
  op: z.enum(["add", "replace"]),
  path: z.literal("/spec/verify"),
  value: z.unknown(),
});
const projectSchema = z.object({ signatureKeys: z.array(z.object({ keyID: z.unknown() })).min(1) });

/** Undefined for text that is not YAML, as a template may not be. Key ids can look like numbers, so all is text. */
function parseAsText(text: string): unknown[] | undefined {
  try {
    const documents = parseAllDocuments(text, { schema: "failsafe", uniqueKeys: false, logLevel: "silent" });
    return documents.some(({ errors }) => errors.length > 0) ? undefined : documents.map((it) => it.toJS());
  } catch {
    return undefined;
  }
}

/** Also what is nested: in a List, in a chart's values, or in a patch, which is how a bootstrapped Flux is changed. */
function* objectsIn(value: unknown, seen = new Set<unknown>()): Generator<object> {
  if (typeof value !== "object" || value === null || seen.has(value)) return;
  seen.add(value);
  yield value;
  for (const inner of Object.values(value)) yield* objectsIn(inner, seen);
  const { patch, target } = patchSchema.safeParse(value).data ?? {};
  for (const inner of objectsIn(patch && parseAsText(patch))) {
    const operation = operationSchema.safeParse(inner).data;
    yield operation ? { kind: target?.kind, spec: { verify: operation.value } } : { ...inner, ...target };
  }
}

function demandOf(file: string, object: object): Demand[] {
  const source = sourceSchema.safeParse(object).data?.spec;
  // With "Tag", Flux verifies only a tag's own signature.
  if (source && source.verify.mode !== "Tag") {
    return [{ by: "flux", text: `a Flux GitRepository in ${file} verifies commits`, url: source.url }];
  }
  const keyIds = projectSchema.safeParse(object).data?.signatureKeys.map(({ keyID }) => String(keyID));
  return keyIds ? [{ by: "argo", text: `an Argo CD project in ${file} has signatureKeys`, keyIds }] : [];
}

/** For a file that has the words of a demand. `text` is undefined if it is too large or binary. */
export function demandsInFile(file: string, text: string | undefined): SigningFacts {
  const documents = text === undefined ? undefined : parseAsText(text);
  const demands = [...objectsIn(documents)].flatMap((object) => demandOf(file, object));
  // A template's placeholder reads as a map or as text, and hides what it will be.
  const isTemplate = /\b(?:signatureKeys|verify):\s*\{\{/.test(text ?? "");
  return { demands, unseen: !documents || (isTemplate && demands.length === 0) ? [file] : [] };
}
