import { matchesGlobs } from "../../core/policy/glob.ts";

/** An image's name, taken apart. */
export interface RegistryImage {
  /** As an operator allows it, such as `docker.io`. */
  host: string;
  /** The `HOST[:PORT]` that requests go to. */
  address: string;
  repository: string;
}

const HUB = "docker.io";
const HUB_ADDRESS = "registry-1.docker.io";
const HUB_SPELLINGS = /^(!?)(?:index\.docker\.io|registry-1\.docker\.io|registry\.hub\.docker\.com)$/;
const LONGEST_NAME = 255;
const HOST = /^(\[[0-9a-f:]+\]|[a-z0-9][a-z0-9-]*(?:\.[a-z0-9][a-z0-9-]*)*)(?::[1-9]\d{0,4})?$/;
const PATH_PART = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/;

export function isLoopbackUrl({ hostname }: URL): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}

/** One spelling for each host, or glob on hosts. */
export function canonicalHost(host: string): string {
  return host
    .toLowerCase()
    .replace(/\.?(?::443)?$/, "")
    .replace(HUB_SPELLINGS, `$1${HUB}`);
}

/** Undefined for anything but a plain name, since pushers choose names and they become part of a URL. */
export function parseImageName(name: string): RegistryImage | undefined {
  if (name.length > LONGEST_NAME || /[^!-~]/.test(name)) return undefined;
  const path = name.split("/");
  const hasHost = path.length > 1 && /[.:A-Z]|^localhost$/.test(path[0] ?? "");
  const address = (hasHost ? (path.shift() ?? "") : HUB).toLowerCase();
  const hostname = HOST.exec(address)?.[1];
  // A URL reads 0x7f.1 as 127.0.0.1, which would get past an exclusion.
  if (!hostname || URL.parse(`https://${address}`)?.hostname !== hostname) return undefined;
  if (!path.every((part) => PATH_PART.test(part))) return undefined;
  const host = canonicalHost(address);
  if (host !== HUB) return { host, address, repository: path.join("/") };
  return { host, address: HUB_ADDRESS, repository: (path.length === 1 ? ["library", ...path] : path).join("/") };
}

/** What `--allow-registry` must match for this image: `docker.io` for `nginx`. Undefined if the name is invalid. */
export function registryHostOf(name: string): string | undefined {
  return parseImageName(name)?.host;
}

/** Gives a test of `HOST[:PORT]` against the operator's globs. */
export function hostMatcher(allowed: string[]): (host: string) => boolean {
  // Any port includes the default one, which a name leaves out.
  const globs = allowed.flatMap((glob) => [glob, glob.replace(/:\*+$/, "")]).map(canonicalHost);
  // An author's globs are the kind that ignores case and takes brackets literally.
  return (host) => matchesGlobs(globs, "author", canonicalHost(host));
}
