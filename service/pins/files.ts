const LOCK_FILE = /^\.?(?:(?:package|pnpm|conda|devcontainer)-lock|(?:npm-)?shrinkwrap|.+\.lock)\.(?:json|ya?ml)$/;
const DOCKERFILE = /^(?:docker|container)file(?:$|[._-])|[._-](?:docker|container)file$/i;
/** Named for a Dockerfile, but about one. */
const ABOUT_DOCKERFILE = /\.(?:dockerignore|containerignore|md|rst|txt|html|[cm]?[jt]s|go|py|rb|rs|sh|png|svg)$/i;

/** How a file is read. Two files of one kind and one content have the same reading. */
export function readerKind(path: string): string {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (LOCK_FILE.test(name)) return "none";
  if (/\.ya?ml$/i.test(name) || name === "Kustomization") return "yaml";
  if (/\.json$/i.test(name)) return "json";
  return DOCKERFILE.test(name) && !ABOUT_DOCKERFILE.test(name) ? "dockerfile" : "none";
}

export function mayHoldPins(path: string): boolean {
  return readerKind(path) !== "none";
}
