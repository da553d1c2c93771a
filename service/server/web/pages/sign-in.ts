import { html, link } from "../parts/html.ts";
import type { PageContent } from "./page.ts";

export const PROVIDER_PATH = "/sign-in/oidc";

/** `provider` is the host of the OpenID provider, if there is one. */
export function signInPage(next: string, provider: string | undefined, problem = ""): PageContent {
  // A link, since the Content-Security-Policy lets no form lead to another site, even by a redirect.
  const throughProvider = html`<a class="provider" href="${link(PROVIDER_PATH, { next })}">Sign in with ${provider}</a>
    <p class="or muted">or</p>`;
  const body = html`<form class="card sign-in" method="post" action="${link("/sign-in")}">
    <h1>Sign in</h1>
    ${problem && html`<p class="problem" role="alert">${problem}</p>`}
    ${provider && throughProvider}
    <input type="hidden" name="next" value="${next}">
    <label>Token<input type="password" name="token" autocomplete="current-password" required${!provider && html` autofocus`}></label>
    ${provider ? html`<button>Use this token</button>` : html`<button class="primary">Sign in</button>`}
    <p class="muted">Use a viewer's, an operator's or an admin's token. To mint one where the service runs:</p>
    <pre>highwater token --role viewer --data DIR</pre>
  </form>`;
  return { title: "Sign in", body };
}
