import { resolve } from "node:path";
import { UserError } from "../../core/errors.ts";
import { readSecret } from "../../infra/auth/secret.ts";
import { mintToken, peekToken, type TokenClaims } from "../../infra/auth/tokens.ts";
import type { HookConfig } from "./hook/config.ts";

/** The flags that `install` and `bundle` share. */
export interface HookOptions {
  url: string;
  data?: string;
  secretFile?: string;
  token?: string;
  name?: string;
  onError: "accept" | "refuse";
  breakGlass?: string[];
  deadline: number;
  caFile?: string;
  proxy?: string;
}

function checkUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol) || url.username || url.search || url.hash) {
    throw new UserError("--url must be the service's address with no user or query, such as http://127.0.0.1:8470.");
  }
  return url.href.replace(/\/$/, "");
}

/** Escapes brackets: in a pusher's name such as `renovate[bot]` they are literal, not a shell character class. */
function breakGlassPatterns(globs: string[] = []): string {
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

/** `claims` says what to mint a token for, when none is given. */
export function hookConfig(options: HookOptions, claims: () => TokenClaims, isServerWide: boolean): HookConfig {
  return { ...settingsWithoutToken(options, isServerWide), token: tokenFor(options, claims, isServerWide) };
}

export function settingsWithoutToken(options: HookOptions, isServerWide: boolean): Omit<HookConfig, "token"> {
  return {
    url: checkUrl(options.url),
    on_error: options.onError,
    break_glass: breakGlassPatterns(options.breakGlass),
    deadline_ms: String(Math.round(options.deadline)),
    ca_file: options.caFile && resolve(options.caFile),
    proxy: options.proxy,
    scope: isServerWide ? "opt-in" : undefined,
  };
}
