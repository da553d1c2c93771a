import type { KeyObject } from "node:crypto";
import { viewerFor } from "../../app/queries/access.ts";
import { isForAll, type Reader, scopeText } from "../../core/access/grant.ts";
import type { Database } from "../../infra/store/database.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import { visibleRepositories } from "../../infra/store/repository-store.ts";
import { newProof } from "./form-proof.ts";
import { ActionForms } from "./parts/actions.ts";
import { type Content, html } from "./parts/html.ts";

/** What a page may show and offer to one reader. */
interface ReaderAccess {
  viewer: Viewer;
  forms: ActionForms;
  /** For the top of every page, if the reader's scope holds no repository. Empty lists would look as if all is well. */
  notice: Content;
}

function nothingInScope({ grants }: Reader): Content {
  return html`<div class="card warn" role="status"><h2>You can see no repository</h2>
    <p>Your access is for ${[...new Set(grants.map(scopeText))].join(" and ")}, and no repository matches that.
      So these pages say nothing about any repository.</p>
    <p>Ask whoever runs the service to check that name, or to guard the repository.</p></div>`;
}

export async function accessOf(database: Database, secret: KeyObject, reader: Reader): Promise<ReaderAccess> {
  const { grants } = reader;
  const viewer = await viewerFor(database, grants, "viewer");
  const operated = await visibleRepositories(await viewerFor(database, grants, "operator"));
  const names = new Set(operated.map(({ name }) => name));
  const seesNothing = !grants.some(isForAll) && (await visibleRepositories(viewer)).length === 0;
  return {
    viewer,
    forms: new ActionForms(newProof(secret, reader), (repository) => names.has(repository)),
    notice: seesNothing && nothingInScope(reader),
  };
}
