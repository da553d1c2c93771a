import type { KeyObject } from "node:crypto";
import type { Request, Response } from "express";
import type { Logger } from "pino";
import { OidcProvider, type SignedInUser, type SignInChecks } from "../../infra/auth/oidc.ts";
import { SignInFailure } from "../../infra/auth/oidc-failure.ts";
import type { OidcSettings } from "../../infra/auth/oidc-settings.ts";
import { signCookie, verifyCookie } from "../../infra/auth/signed-cookie.ts";
import { cookieOf } from "../http/tokens.ts";
import { localPath, NotSignedIn, type Sessions } from "./session.ts";

/** A sign-in under way. The browser keeps it, so any replica can finish it. */
interface Attempt extends SignInChecks {
  next: string;
}

const ATTEMPT_MS = 15 * 60_000;
/** Browsers drop a cookie of more than 4 kB. */
const LONGEST_NEXT = 2000;
const GROUPS_SHOWN = 20;

const WRONG_STATE =
  "The answer's state fits no sign-in that this browser began here in the last 15 minutes. Sign in again, with cookies allowed.";

/** Each attempt has a cookie of its own, so that several tabs can sign in at once. */
function attemptCookie(state: string): string {
  return `highwater_sign_in_${state.replace(/\W/g, "").slice(0, 12)}`;
}

function whyNoRole({ name, groups }: SignedInUser, claim: string): string {
  const listed = groups?.slice(0, GROUPS_SHOWN).map((group) => `"${group}"`) ?? [];
  const more = (groups?.length ?? 0) > GROUPS_SHOWN ? " and more" : "";
  const seen =
    listed.length > 0
      ? `Your groups are ${listed.join(", ")}${more}.`
      : `It names no groups for you in the claim "${claim}".`;
  return `The provider knows you as ${name}, but you are in no group that has a role here. ${seen} Ask whoever runs this service for access.`;
}

/** The two requests of a sign-in through OpenID Connect. Each redirects, or throws `NotSignedIn`. */
export class ProviderSignIn {
  private readonly provider: OidcProvider;

  constructor(
    private readonly settings: OidcSettings,
    private readonly sessions: Sessions,
    private readonly secret: KeyObject,
    private readonly log: Logger,
  ) {
    this.provider = new OidcProvider(settings);
  }

  async begin(request: Request, response: Response): Promise<void> {
    const wanted = localPath(request.query.next);
    const next = wanted.length > LONGEST_NEXT ? "/" : wanted;
    const { url, checks } = await this.provider.begin().catch((error) => this.fail(error, next));
    const attempt = signCookie(this.secret, "sign-in", { ...checks, next } satisfies Attempt, ATTEMPT_MS);
    response.cookie(attemptCookie(checks.state), attempt, { ...this.sessions.cookie, maxAge: ATTEMPT_MS });
    response.redirect(303, url.href);
  }

  async finish(request: Request, response: Response): Promise<void> {
    const { settings, sessions, log } = this;
    const state = String(request.query.state);
    const attempt = verifyCookie<Attempt>(this.secret, "sign-in", cookieOf(request, attemptCookie(state)));
    if (attempt?.state !== state) return this.fail(new SignInFailure(401, WRONG_STATE), "/");
    response.clearCookie(attemptCookie(state), sessions.cookie);
    const query = /\?.*/s.exec(request.url)?.[0] ?? "";
    const user = await this.provider.finish(query, attempt).catch((error) => this.fail(error, attempt.next));
    const { name, subject } = user;
    const groups = (user.groups ?? []).filter((it) => settings.roles.some(({ group }) => group === it));
    await sessions.end(request, response);
    if (groups.length === 0) {
      log.warn({ user: name, subject, groups: user.groups }, "refused a sign-in: no group has a role");
      throw new NotSignedIn(403, whyNoRole(user, settings.groupsClaim), attempt.next);
    }
    await sessions.startForUser(response, name, groups, settings.sessionMs);
    log.info({ user: name, subject, groups }, "signed in");
    response.redirect(303, sessions.prefix + attempt.next);
  }

  private fail(error: unknown, next: string): never {
    if (!(error instanceof SignInFailure)) throw error;
    this.log.warn({ cause: error.message }, "a sign-in failed");
    throw new NotSignedIn(error.status, error.message, next);
  }
}
