import type { BracesDialect } from "../lines/braces.ts";

/** How a file is read. `bare` is a file with no extension, which is read only if it is a small YAML map. */
export type Format =
  "yaml" | "chart" | "env-yaml" | "json" | "dockerfile" | "bare" | "env" | "template" | BracesDialect | "none";

export const MAX_BARE_BYTES = 64 * 1024;

const LOCK_FILE = /^\.?(?:(?:package|pnpm|conda|devcontainer)-lock|(?:npm-)?shrinkwrap|.+\.lock)\.(?:json|ya?ml|hcl)$/;
const DOCKERFILE = /^(?:docker|container)file(?:$|[._-])|[._-](?:docker|container)file$/i;
/** Files such as `Dockerfile.md` and `.env.ts`, whose names only start like those that are read. */
const PROSE_OR_CODE = /\.(?:dockerignore|containerignore|md|rst|txt|html|[cm]?[jt]s|go|py|rb|rs|sh|png|svg)$/i;
const TEMPLATE = /\.(?:j2|jinja2?|gotmpl|tpl|tmpl|tftpl)$/i;

const BY_NAME: [RegExp, Format][] = [
  [/^(?:Chart|requirements)\.ya?ml$/, "chart"],
  [/^\.env.*\.ya?ml$/i, "env-yaml"],
  [/\.ya?ml$/i, "yaml"],
  [/^Kustomization$/, "yaml"],
  [/\.json$/i, "json"],
  [PROSE_OR_CODE, "none"],
  [DOCKERFILE, "dockerfile"],
  [/\.(?:tf|tfvars|tofu|hcl|nomad)$/i, "hcl"],
  [/\.toml$/i, "toml"],
  [/\.(?:jsonnet|libsonnet)$/i, "jsonnet"],
  [/\.cue$/i, "cue"],
  [/^\.env|\.env$|\.(?:container|image|volume)$/i, "env"],
  [/^\.?[^.]+$/, "bare"],
];

function formatOfName(name: string): Format {
  if (LOCK_FILE.test(name)) return "none";
  const own = BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? "none";
  if (own === "dockerfile" || !TEMPLATE.test(name)) return own;
  const inner = formatOfName(name.replace(TEMPLATE, ""));
  // Jsonnet's reader takes JSON, and passes over what a template adds.
  if (inner === "json") return "jsonnet";
  return isStrict(inner) || inner === "bare" || inner === "none" ? "template" : inner;
}

/** Files with the same format and content have the same pins. */
export function formatOf(path: string): Format {
  return formatOfName(path.slice(path.lastIndexOf("/") + 1));
}

export function isYamlFormat(format: Format): boolean {
  return format === "yaml" || format === "chart" || format === "env-yaml";
}

/** Whether a file of this format that held pins must stay readable. */
export function isStrict(format: Format): boolean {
  return isYamlFormat(format) || format === "json" || format === "dockerfile";
}
