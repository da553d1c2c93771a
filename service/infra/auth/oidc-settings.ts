import { readFileSync } from "node:fs";
import { type GroupRole, parseGroupRoles } from "../../core/access/group-roles.ts";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";

export interface OidcOptions {
  oidcIssuer?: string;
  oidcClientId?: string;
  oidcClientSecretFile?: string;
  oidcRole?: string[];
  oidcScopes?: string;
  oidcGroupsClaim?: string;
  oidcNameClaim?: string;
  oidcSession?: number;
  publicUrl?: string;
}

export interface OidcSettings {
  issuer: URL;
  clientId: string;
  clientSecret: string;
  redirectUri: string;
  roles: GroupRole[];
  /** Undefined leaves them to what the provider offers. */
  scopes: string[] | undefined;
  groupsClaim: string;
  nameClaim: string | undefined;
  sessionMs: number;
}

export const CALLBACK_PATH = "/sign-in/callback";

const HOUR_MS = 3_600_000;
const DEFAULT_SESSION_MS = 12 * HOUR_MS;
export const LONGEST_SESSION_MS = 30 * 24 * HOUR_MS;

function issuerOf(text: string): URL {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new UserError("--oidc-issuer must be a URL with no user or query, such as https://git.example.com.");
  }
  // Given the document's own address, openid-client would not compare the issuer.
  if (url.pathname.includes("/.well-known/"))
    throw new UserError('Give --oidc-issuer without its "/.well-known/" part.');
  return url;
}

function clientSecretIn(path: string): string {
  let secret: string;
  try {
    secret = readFileSync(path, "utf8").trim();
  } catch (error) {
    throw new UserError(`Cannot read ${path} (${codeOf(error) ?? messageOf(error)}). Check --oidc-client-secret-file.`);
  }
  if (/^\P{Cc}+$/u.test(secret)) return secret;
  throw new UserError(`The --oidc-client-secret-file ${path} must hold the client's secret alone, on one line.`);
}

/** Undefined if sign-in is off. It asks the provider nothing, so one that is down cannot keep the service from starting. */
export function readOidcSettings(options: OidcOptions): OidcSettings | undefined {
  const { oidcIssuer = "", oidcClientId = "", oidcClientSecretFile = "", publicUrl = "" } = options;
  const { oidcScopes, oidcGroupsClaim, oidcNameClaim, oidcSession } = options;
  const roles = parseGroupRoles(options.oidcRole ?? []);
  const needed = {
    "--oidc-issuer": oidcIssuer.trim(),
    "--oidc-client-id": oidcClientId.trim(),
    "--oidc-client-secret-file": oidcClientSecretFile,
    "--oidc-role": roles.length,
  };
  if (![...Object.values(needed), oidcScopes, oidcGroupsClaim, oidcNameClaim, oidcSession].some(Boolean))
    return undefined;
  const missing = Object.entries({ ...needed, "--public-url": publicUrl }).flatMap(([flag, it]) => (it ? [] : flag));
  if (missing.length > 0) throw new UserError(`Sign-in through OpenID Connect also needs ${missing.join(", ")}.`);
  const sessionMs = oidcSession || DEFAULT_SESSION_MS;
  if (sessionMs > LONGEST_SESSION_MS) throw new UserError("--oidc-session may be at most 30d.");
  const scopes = oidcScopes?.match(/[^\s,]+/g);
  const { origin, pathname } = new URL(publicUrl);
  return {
    issuer: issuerOf(oidcIssuer),
    clientId: oidcClientId.trim(),
    clientSecret: clientSecretIn(oidcClientSecretFile),
    redirectUri: origin + `${pathname}${CALLBACK_PATH}`.replace(/\/+/g, "/"),
    roles,
    scopes: scopes ? [...new Set(["openid", ...scopes])] : undefined,
    groupsClaim: oidcGroupsClaim?.trim() || "groups",
    nameClaim: oidcNameClaim?.trim() || undefined,
    sessionMs,
  };
}
