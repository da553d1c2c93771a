import { RegistryFailure, shownHost } from "./failure.ts";
import { isLoopbackUrl } from "./names.ts";

/**
 * Whether a realm or a redirect's target may be contacted only at a public address. Throws if it may not be at all.
 * `registry` is the origin of the registry that named it.
 */
export function mustBePublic(target: URL, registry: URL, isAllowed: (host: string) => boolean): boolean {
  if (target.username || target.password) throw new RegistryFailure("the registry points to a URL with a password");
  if (target.origin === registry.origin && target.protocol === registry.protocol) return false;
  const isLocal = isLoopbackUrl(target);
  // GitLab signs in on another port of the registry's host. On loopback, other ports are other programs.
  const isTrusted = (!isLocal && target.hostname === registry.hostname) || isAllowed(target.host);
  const mayBePlain = isLocal && isLoopbackUrl(registry);
  if (target.protocol === "https:" || (target.protocol === "http:" && mayBePlain)) return !isTrusted;
  throw new RegistryFailure(`the registry points to ${shownHost(target) || "an address"} without HTTPS`);
}
