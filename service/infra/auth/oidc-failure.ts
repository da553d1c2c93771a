import { AuthorizationResponseError, ResponseBodyError, WWWAuthenticateChallengeError } from "openid-client";
import { codeOf, messageOf } from "../../core/errors.ts";
import { ProxyFailure } from "../http/proxy.ts";

/** Says why nobody was signed in, and quotes no token or secret. The status is 502 where the provider is at fault. */
export class SignInFailure extends Error {
  constructor(
    readonly status: 401 | 502,
    message: string,
  ) {
    super(message);
  }
}

const LONGEST_QUOTE = 300;
const CHECK_CLIENT = "Check --oidc-client-id and --oidc-client-secret-file.";

const ADVICE: Record<string, string> = {
  invalid_client: CHECK_CLIENT,
  unauthorized_client: CHECK_CLIENT,
  invalid_scope: "Check --oidc-scopes.",
};

const CLAIM_FAULTS: Record<string, string> = {
  nonce: "has the wrong nonce, so it is not from this sign-in",
  iss: "is from another issuer than --oidc-issuer",
  aud: "has another audience than --oidc-client-id",
  azp: "was issued to another client than --oidc-client-id",
  exp: "has expired. Check the clocks of the service and the provider",
  nbf: "is not valid yet. Check the clocks of the service and the provider",
};

/** What openid-client keeps at the end of an error's chain of causes. */
interface Details {
  claim?: string;
  attribute?: string;
  body?: { issuer?: string };
}

function refusal(code: string, description: string | undefined): SignInFailure {
  const words = (description ? `${code}: ${description}` : code).slice(0, LONGEST_QUOTE).replace(/\.$/, "");
  return new SignInFailure(401, `The provider refused the sign-in (${words}). ${ADVICE[code] ?? ""}`.trim());
}

function innermost(error: unknown): unknown {
  return error instanceof Error && error.cause instanceof Error ? innermost(error.cause) : error;
}

/** For a request that got no answer. */
export function unreachable(url: string, error: unknown): SignInFailure {
  const inner = innermost(error);
  const cause = inner instanceof ProxyFailure || inner instanceof DOMException ? inner.message : codeOf(inner);
  const { origin } = new URL(url);
  return new SignInFailure(
    502,
    `The provider at ${origin} does not answer (${cause ?? messageOf(inner)}). Try again later.`,
  );
}

/** Puts one of openid-client's errors in plain words. */
export function signInFailureOf(error: unknown): SignInFailure {
  if (error instanceof AuthorizationResponseError || error instanceof ResponseBodyError) {
    return refusal(error.error, error.error_description);
  }
  if (error instanceof WWWAuthenticateChallengeError) {
    const { error: code = `HTTP ${error.status}`, error_description } = error.cause[0]?.parameters ?? {};
    return refusal(code, error_description);
  }
  const inner = innermost(error);
  if (inner instanceof SignInFailure) return inner;
  const cause = inner instanceof Error ? inner.cause : undefined;
  // It may be undici's Response, which is another class than Node's.
  if (cause instanceof Object && "status" in cause && "url" in cause) {
    const what = cause.status === 200 ? "something other than JSON" : `HTTP ${cause.status}`;
    return new SignInFailure(
      502,
      `The provider answered ${cause.url} with ${what}. Try again later, or check --oidc-issuer.`,
    );
  }
  const { claim = "", attribute, body } = (cause ?? {}) as Details;
  if (attribute === "issuer") {
    return new SignInFailure(
      502,
      `The provider says that its issuer is "${body?.issuer}". Give that as --oidc-issuer.`,
    );
  }
  const fault = CLAIM_FAULTS[claim];
  return new SignInFailure(
    401,
    fault ? `The ID token ${fault}.` : `The provider's answer is not valid: ${messageOf(inner)}.`,
  );
}
