import { resolve } from "node:path";
import { UserError } from "../../core/errors.ts";
import { DEFAULT_DEADLINE_SECONDS } from "../../core/limits.ts";
import { readSecret } from "../../infra/auth/secret.ts";
import { mintToken, peekToken, type TokenClaims } from "../../infra/auth/tokens.ts";
import type { HookConfig } from "./hook/config.ts";

/** The flags that `install` and `bundle` share. */
export interface HookOptions {
  url?: string;
  data?: string;
  secretFile?: string;
  token?: string;
  name?: string;
  onError?: "accept" | "refuse";
  breakGlass?: string[];
  deadline?: number;
  caFile?: string;
  proxy?: string;
  every?: boolean;
}

export const DEFAULT_SETTINGS = {
  on_error: "refuse",
  scope: "opt-in",
  deadline_ms: `${DEFAULT_DEADLINE_SECONDS * 1000}`,
} as const;

function checkUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.search || url.hash) {
    throw new UserError("--url must be the service's address with no user or query, such as http://127.0.0.1:8470.");
  }
  return url.href.replace(/\/$/, "");
}

/** Escapes brackets: in a pusher's name such as `renovate[bot]` they are literal, not a shell character class. */
function breakGlassPatterns(globs: string[]): string {
  return globs.map((glob) => glob.replace(/\[/g, "[[]").replace(/\s/g, "[[:space:]]")).join(" ");
}

function tokenFor(options: HookOptions, claims: () => TokenClaims, isServerWide: boolean): string {
  if (!options.token) {
    if (options.data || options.secretFile) return mintToken(readSecret(options), claims());
    throw new UserError("Give the service's folder with --data, or a token with --token or HIGHWATER_TOKEN.");
  }
  const given = /^[\w.-]+$/.test(options.token) ? peekToken(options.token) : undefined;
  if (given?.role !== "hook") {
    throw new UserError('The token is not a Highwater hook token. Mint one with "highwater token".');
  }
  if (isServerWide && !given.host) {
    throw new UserError(
      'The token is for one repository. For a whole server, mint one with "highwater token --host NAME".',
    );
  }
  return options.token;
}

/** `claims` says what to mint a token for, when none is given or kept. */
export function hookConfig(
  options: HookOptions,
  claims: () => TokenClaims,
  isServerWide: boolean,
  kept: Partial<HookConfig> = {},
): HookConfig {
  const settings = settingsWithoutToken(options, isServerWide, kept);
  return { ...settings, token: kept.token ?? (kept.token_file ? "" : tokenFor(options, claims, isServerWide)) };
}

export function settingsWithoutToken(
  options: HookOptions,
  isServerWide: boolean,
  kept: Partial<HookConfig> = {},
): Omit<HookConfig, "token"> {
  const { url, ...others } = { ...DEFAULT_SETTINGS, ...kept, ...givenSettings(options) };
  if (!url) throw new UserError("Give the service's address with --url or HIGHWATER_URL.");
  if (options.every && !isServerWide) {
    throw new UserError(
      "--every is for a whole server. One repository's own hook guards it with or without a policy file.",
    );
  }
  return { url, ...others, scope: isServerWide ? others.scope : undefined };
}

/** Only those that a flag or a variable gives. An empty one counts as given, and so takes a setting away. */
export function givenSettings({
  url,
  onError,
  breakGlass,
  deadline,
  caFile,
  proxy,
  every,
}: HookOptions): Partial<HookConfig> {
  const settings = {
    url: url === undefined ? undefined : checkUrl(url),
    on_error: onError,
    break_glass: breakGlass && breakGlassPatterns(breakGlass),
    deadline_ms: deadline && String(Math.round(deadline)),
    ca_file: caFile && resolve(caFile),
    proxy,
    scope: every ? "every" : undefined,
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}
