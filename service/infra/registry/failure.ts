import { codeOf } from "../../core/errors.ts";
import { PrivateAddress } from "../http/addresses.ts";
import { ProxyFailure } from "../http/proxy.ts";

/** Makes an answer unknown. Pushers see its message, so it holds no credentials and no text of the registry's. */
export class RegistryFailure extends Error {}

/** The server may speak the other of HTTP and HTTPS. */
export class ConnectionFailure extends RegistryFailure {
  constructor(
    message: string,
    readonly isCertificate: boolean,
  ) {
    super(message);
  }
}

const CERTIFICATE = /CERT|SELF_SIGNED|^UNABLE_TO_|^INVALID_CA$/;
/** Renovate takes Node's codes and git's phrases in a hook's output for an outage of the git host. */
const PLAIN_WORDS: [code: RegExp, words: string][] = [
  [/ALTNAME/, "has a certificate for another name"],
  [/CERT_(HAS_EXPIRED|NOT_YET_VALID)/, "has a certificate that is out of date"],
  [CERTIFICATE, "has a certificate that is not trusted; put its CA in NODE_EXTRA_CA_CERTS"],
  [/^ERR_SSL|^EPROTO$/, "did not agree on TLS"],
  [/^ENOTFOUND$|^EAI_/, "was not found in DNS"],
  [/^ECONNREFUSED$/, "is not listening"],
  [/TIMEOUT|TIMEDOUT/, "did not answer in time"],
  [/^ECONNRESET$|^EPIPE$|^UND_ERR_SOCKET$/, "closed the connection"],
  [/^HPE_|^Z_|^UND_ERR_(RES|HEADERS)/, "sent a damaged reply"],
];

function inPlainWords(code: string): string {
  return PLAIN_WORDS.find(([pattern]) => pattern.test(code))?.[1] ?? "could not be reached";
}

/** The registry chooses the hosts of redirects and realms. A URL's host has no control characters, but any length. */
export function shownHost({ host }: URL): string {
  return host.slice(0, 100);
}

function notPermitted(url: URL): RegistryFailure {
  return new RegistryFailure(
    `the registry points to ${shownHost(url)}, which is not public, and which --allow-registry does not name`,
  );
}

/** Never uses the message of a network error, which may quote a header. */
export function failureOf(error: unknown, url: URL): RegistryFailure {
  if (error instanceof RegistryFailure) return error;
  if (error instanceof PrivateAddress) return notPermitted(url);
  if (error instanceof ProxyFailure) {
    const plain = (code: string): string => `the proxy or ${shownHost(url)} ${inPlainWords(code)}`;
    return new RegistryFailure(error.message.replace(/(?<=failed: )[A-Z\d_]+$/, plain));
  }
  if (error instanceof Error && error.cause instanceof Error) return failureOf(error.cause, url);
  const code = codeOf(error) ?? "";
  return new ConnectionFailure(`${shownHost(url)} ${inPlainWords(code)}`, CERTIFICATE.test(code));
}

export function unexpectedStatus({ url, status }: { url: URL; status: number }): RegistryFailure {
  const meaning = { 401: ": it wants a sign-in", 403: ": access is denied", 429: ": too many requests" }[status];
  return new RegistryFailure(`${shownHost(url)} answered ${status}${meaning ?? ""}`);
}
