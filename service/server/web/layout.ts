import type { Grant, Reader } from "../../core/access/grant.ts";
import { VERSION } from "../../infra/process.ts";
import { ICON, STYLESHEET } from "./assets.ts";
import { PAGES } from "./pages/index.ts";
import type { PageContent } from "./pages/page.ts";
import { type Html, html, link } from "./parts/html.ts";

/** What the frame around a page shows. */
export interface Frame {
  path: string;
  reader?: Reader;
  /** The reader's grants, with short names. */
  grants?: Grant[];
}

/** More would crowd the bar, and are left to the tooltip. */
const GRANTS_SHOWN = 2;

function grantText({ role, repository, host }: Grant): string {
  const scope = repository ?? host;
  return scope ? `${role} of ${scope}` : role;
}

function navigation(current: string, { name, grants }: Reader): Html {
  const section = `/${current.split("/")[1]}`;
  const roles = grants.map(grantText);
  const shown = roles.slice(0, GRANTS_SHOWN).join(", ") + (roles.length > GRANTS_SHOWN ? " and more" : "");
  const tabs = PAGES.map(
    ({ path, tab }) => tab && html`<a href="${link(path)}"${path === section && html` aria-current="page"`}>${tab}</a>`,
  );
  return html`<nav aria-label="Sections">${tabs}</nav>
    <form method="post" action="${link("/sign-out")}">
      <span class="muted" title="${roles.join(", ")}">${name}, ${shown}</span> <button>Sign out</button>
    </form>`;
}

export function layout({ title, body }: PageContent, { path, reader, grants }: Frame): Html {
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta name="color-scheme" content="light dark">
  <title>${title} · Highwater</title>
  <link rel="icon" href="${link(ICON.path)}">
  <link rel="stylesheet" href="${link(STYLESHEET.path)}">
</head>
<body>
  <a class="skip" href="#main">Skip to the content</a>
  <header><div class="bar">
    <a class="brand" href="${link("/")}"><img src="${link(ICON.path)}" alt="" width="20" height="20">Highwater</a>
    ${reader && navigation(path, { ...reader, grants: grants ?? reader.grants })}
  </div></header>
  <main id="main" tabindex="-1">${body}</main>
  ${reader && html`<footer>Highwater ${VERSION} · Times are in UTC.</footer>`}
</body>
</html>`;
}
