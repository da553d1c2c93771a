import * as client from "openid-client";
import { areGroupsWithheld, type Claims, groupsClaimed, nameClaimed } from "../../core/access/claims.ts";
import { sendRequest } from "../http/send.ts";
import { SignInFailure, signInFailureOf, unreachable } from "./oidc-failure.ts";
import type { OidcSettings } from "./oidc-settings.ts";

/** What ties the provider's answer to the browser that asked. */
export interface SignInChecks {
  state: string;
  nonce: string;
  verifier: string;
}

export interface SignedInUser {
  subject: string;
  name: string;
  /** Undefined if the provider sent no such claim. */
  groups: string[] | undefined;
}

const TIMEOUT_SECONDS = 10;
const USUAL_SCOPES = ["openid", "profile", "email"];

const send: client.CustomFetch = (url, init) =>
  sendRequest(url, init as RequestInit).catch((error) => Promise.reject(unreachable(url, error)));

/** In the body where the provider allows it, since providers disagree on how a header's credentials are escaped. */
function clientAuthentication(secret: string): client.ClientAuth {
  return (server, ...rest) => {
    const isPostAllowed = server.token_endpoint_auth_methods_supported?.includes("client_secret_post") ?? true;
    return (isPostAllowed ? client.ClientSecretPost : client.ClientSecretBasic)(secret)(server, ...rest);
  };
}

function explained<T>(work: Promise<T>): Promise<T> {
  return work.catch((error) => Promise.reject(signInFailureOf(error)));
}

/** The authorization code flow. Each step either succeeds or throws a `SignInFailure`. */
export class OidcProvider {
  private discovering: Promise<client.Configuration> | undefined;

  constructor(private readonly settings: OidcSettings) {}

  /** Where to send the browser. */
  async begin(): Promise<{ url: URL; checks: SignInChecks }> {
    const config = await this.discover();
    const { redirectUri, scopes } = this.settings;
    const checks = {
      state: client.randomState(),
      nonce: client.randomNonce(),
      verifier: client.randomPKCECodeVerifier(),
    };
    // Gitea, Dex and Okta send groups only for this scope. GitLab, Keycloak and Entra refuse a scope that they lack.
    const offered = config.serverMetadata().scopes_supported?.filter((scope) => scope === "groups") ?? [];
    const parameters = {
      redirect_uri: redirectUri,
      scope: (scopes ?? [...USUAL_SCOPES, ...offered]).join(" "),
      state: checks.state,
      nonce: checks.nonce,
      code_challenge: await client.calculatePKCECodeChallenge(checks.verifier),
      code_challenge_method: "S256",
    };
    try {
      return { url: client.buildAuthorizationUrl(config, parameters), checks };
    } catch (error) {
      throw signInFailureOf(error);
    }
  }

  /** `query` is what the provider sent the browser back with. */
  async finish(query: string, { state, nonce, verifier }: SignInChecks): Promise<SignedInUser> {
    const config = await this.discover();
    const { redirectUri, groupsClaim, nameClaim } = this.settings;
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier, idTokenExpected: true };
    const tokens = await explained(client.authorizationCodeGrant(config, new URL(redirectUri + query), checks));
    const idToken = tokens.claims() as client.IDToken;
    if (areGroupsWithheld(idToken, groupsClaim)) {
      const advice = "Have it send only the groups that are assigned to this application.";
      throw new SignInFailure(401, `The provider left your groups out, since there are too many. ${advice}`);
    }
    // GitLab and Okta keep some claims out of the ID token.
    const isWhole = groupsClaimed(idToken, groupsClaim) && nameClaimed(idToken, nameClaim);
    const claims: Claims =
      isWhole || !config.serverMetadata().userinfo_endpoint
        ? idToken
        : { ...(await explained(client.fetchUserInfo(config, tokens.access_token, idToken.sub))), ...idToken };
    const name = nameClaimed(claims, nameClaim) ?? (nameClaim ? undefined : nameClaimed(claims, "sub"));
    if (!name) throw new SignInFailure(401, `The provider sent no claim "${nameClaim ?? "sub"}" to name you by.`);
    return { subject: idToken.sub, name, groups: groupsClaimed(claims, groupsClaim) };
  }

  /**
   * Nothing is kept between steps, so new keys count at once, and nobody is sent to a provider that is down. Steps
   * that overlap share one request.
   */
  private discover(): Promise<client.Configuration> {
    const { issuer, clientId, clientSecret } = this.settings;
    const execute = [
      client.enableNonRepudiationChecks,
      ...(issuer.protocol === "http:" ? [client.allowInsecureRequests] : []),
    ];
    const options = { execute, timeout: TIMEOUT_SECONDS, [client.customFetch]: send };
    this.discovering ??= explained(
      client.discovery(issuer, clientId, undefined, clientAuthentication(clientSecret), options),
    ).finally(() => {
      this.discovering = undefined;
    });
    return this.discovering;
  }
}
