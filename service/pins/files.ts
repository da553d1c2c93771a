const LOCK_FILE = /^\.?(?:(?:package|pnpm|conda|devcontainer)-lock|(?:npm-)?shrinkwrap|.+\.lock)\.(?:json|ya?ml)$/;

/** How a file is read. Two files of one kind and one content have the same reading. */
export function readerKind(path: string): string {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (LOCK_FILE.test(name)) return "none";
  if (/\.ya?ml$/i.test(name) || name === "Kustomization") return "yaml";
  return /\.json$/i.test(name) ? "json" : "none";
}

export function mayHoldPins(path: string): boolean {
  return readerKind(path) !== "none";
}
