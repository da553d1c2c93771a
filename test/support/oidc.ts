import { createHash, generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import jwt from "jsonwebtoken";
import { afterFile, scratch } from "./process.ts";

const CLIENT = { id: "highwater", secret: "only-for-tests+2" };
export const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 });

/** The flags of `serve` for a client. Its secret is saved as an editor on Windows would. */
export function oidcArgs(issuer, { id, secret } = CLIENT) {
  const file = join(scratch("oidc"), "secret");
  writeFileSync(file, `\ufeff${secret}\r\n`);
  return ["--oidc-issuer", issuer, "--oidc-client-id", id, "--oidc-client-secret-file", file];
}

/**
 * A small OpenID provider on loopback, which can go wrong in the ways that a real one will not on request. `plan` says
 * who signs in, and how: `claims`, `userinfo`, `metadata`, `reply` (the redirect's parameters), `key` and `failing`.
 */
export class Provider {
  plan = {};
  key = newKey();
  codes = new Map();
  port = 0;

  static async start() {
    const provider = new Provider();
    provider.server = createServer(async (request, response) => provider.serve(request, await text(request), response));
    afterFile(() => provider.stop());
    await provider.listen();
    return provider;
  }

  async listen() {
    await once(this.server.listen(this.port, "127.0.0.1"), "listening");
    this.port = this.server.address().port;
    this.issuer = `http://127.0.0.1:${this.port}/realm`;
  }

  stop() {
    return new Promise((done) => this.server.close(done).closeAllConnections());
  }

  serve(request, body, response) {
    const { pathname, searchParams } = new URL(request.url, this.issuer);
    const route = pathname.split("/").at(-1);
    if (route === this.plan.failing) return response.writeHead(503).end("<h1>Down</h1>");
    if (route === "authorize") return response.writeHead(302, { location: this.authorize(searchParams) }).end();
    const answer = {
      "openid-configuration": () => this.metadata(),
      keys: () => ({ keys: [this.key.publicKey.export({ format: "jwk" })] }),
      token: () => this.token(new URLSearchParams(body), request.headers.authorization),
      userinfo: () => ({ sub: "42", ...this.plan.userinfo }),
    }[route]();
    response.writeHead(answer.error ? 400 : 200, { "content-type": "application/json" }).end(JSON.stringify(answer));
  }

  metadata() {
    const { issuer } = this;
    return {
      issuer,
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
      userinfo_endpoint: `${issuer}/userinfo`,
      jwks_uri: `${issuer}/keys`,
      ...this.plan.metadata,
    };
  }

  authorize(query) {
    const code = randomUUID();
    this.asked = Object.fromEntries(query);
    this.codes.set(code, this.asked);
    return `${this.asked.redirect_uri}?${new URLSearchParams({ code, state: this.asked.state, ...this.plan.reply })}`;
  }

  token(form, authorization = "") {
    const isBasic = this.metadata().token_endpoint_auth_methods_supported?.join() === "client_secret_basic";
    const given = isBasic
      ? decodeURIComponent(atob(authorization.replace("Basic ", "")))
      : `${form.get("client_id")}:${form.get("client_secret")}`;
    if (given !== `${CLIENT.id}:${this.plan.secret ?? CLIENT.secret}`) return { error: "invalid_client" };
    const asked = this.codes.get(form.get("code"));
    this.codes.delete(form.get("code"));
    const challenge = createHash("sha256").update(form.get("code_verifier")).digest("base64url");
    if (asked?.code_challenge !== challenge || asked.redirect_uri !== form.get("redirect_uri")) {
      return { error: "invalid_grant" };
    }
    const exp = Math.floor(Date.now() / 1000) + 300;
    const claims = { iss: this.issuer, aud: CLIENT.id, sub: "42", nonce: asked.nonce, exp, ...this.plan.claims };
    const idToken = jwt.sign(claims, (this.plan.key ?? this.key).privateKey, { algorithm: "RS256" });
    return { access_token: randomUUID(), token_type: "Bearer", id_token: idToken };
  }
}

/** A client that keeps cookies, and follows no redirect by itself. */
export class CookieClient {
  cookies = new Map();

  async visit(url, form) {
    const headers = { cookie: [...this.cookies].map((it) => it.join("=")).join("; ") };
    const response = await fetch(url, {
      redirect: "manual",
      headers,
      ...(form && { method: "POST", body: new URLSearchParams(form) }),
    });
    const set = response.headers.getSetCookie();
    for (const [name, value] of set.map((it) => it.split(/[=;]/, 2))) {
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
    const html = await response.text();
    const words = html.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
    return { status: response.status, location: response.headers.get("location"), set, html, text: words };
  }
}
