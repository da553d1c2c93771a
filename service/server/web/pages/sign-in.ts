import { html, link } from "../parts/html.ts";
import type { PageContent } from "./page.ts";

export function signInPage(next: string, problem = ""): PageContent {
  const body = html`<form class="card sign-in" method="post" action="${link("/sign-in")}">
    <h1>Sign in</h1>
    ${problem && html`<p class="problem" role="alert">${problem}</p>`}
    <input type="hidden" name="next" value="${next}">
    <label>Token<input type="password" name="token" autocomplete="current-password" required autofocus></label>
    <button class="primary">Sign in</button>
    <p class="muted">Use a viewer or admin token. To mint one where the service runs:</p>
    <pre>highwater token --role viewer --data DIR</pre>
  </form>`;
  return { title: "Sign in", body };
}
