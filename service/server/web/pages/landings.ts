import { listLandings, listWaiting } from "../../../app/queries/landings.ts";
import { empty, filters, pageLinks, section } from "../parts/blocks.ts";
import { html } from "../parts/html.ts";
import { landingCard, waitingSection } from "../parts/landings.ts";
import { placeField, repositoryFilter, writerField } from "./fields.ts";
import { type PageContent, type PageInput, queryText, readQuery } from "./page.ts";

const QUERY = { place: queryText, writer: queryText, repository: queryText, cursor: queryText };
const NONE = html`No landings to show. With <code>salvage</code> or <code>intake</code> in the policy, the service lands
  passing changes in commits of its own, and lists them here.`;

export async function landingsPage({ viewer, query: given }: PageInput): Promise<PageContent> {
  const { query, repositoryField } = await repositoryFilter(viewer, readQuery(given, QUERY));
  const waiting = await listWaiting(viewer, { ...query, cursor: undefined });
  const { items, next } = await listLandings(viewer, { ...query, limit: 20 });
  const more = waiting.next && html`<p class="muted">Only the latest ${waiting.items.length} pushes are shown.</p>`;
  const fields = [await placeField(viewer, query.place), await writerField(viewer, query.writer), repositoryField];
  const none = query.place || query.writer ? "No landing matches these filters." : NONE;
  const body = html`<h1>Landings</h1>${filters("/landings", query, fields)}
    ${!query.cursor && waitingSection(waiting, more)}
    ${section("Recent landings", items.length > 0 ? items.map((it) => landingCard(it)) : empty(none))}
    ${pageLinks("/landings", query, next)}`;
  return { title: "Landings", body };
}
