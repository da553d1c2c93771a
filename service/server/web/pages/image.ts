import { findImage } from "../../../app/queries/images.ts";
import { imageText, valueText } from "../../../core/format/values.ts";
import { empty, pageLinks, table } from "../parts/blocks.ts";
import { html, link } from "../parts/html.ts";
import { driftBadge, placeLink, standingText, versionColumns } from "../parts/images.ts";
import { pinBadges, setBy } from "../parts/pins.ts";
import { branchText } from "../parts/text.ts";
import { repositoryFilter } from "./fields.ts";
import { type PageContent, PageError, type PageInput, queryText, readQuery } from "./page.ts";

const QUERY = { repository: queryText, branch: queryText, tag: queryText, cursor: queryText };

export async function imagePage({ viewer, id, query: given }: PageInput): Promise<PageContent> {
  const { query, repositoryName } = await repositoryFilter(viewer, readQuery(given, QUERY));
  const image = await findImage(viewer, id, query);
  if (!image) throw new PageError(404, "No such image", "No pin names it here, or none that you may see.");
  const { repository, branch, tag } = query;
  const { items, next } = image.places;
  const path = `/images/${id}`;
  const title = imageText(image.image, image.kind);
  const only = [repositoryName, branch].filter(Boolean).join(" · ");
  const places = table("Places", items, {
    Place: placeLink,
    Version: (it) => html`<code>${valueText(it)}</code> ${pinBadges(it)}`,
    Standing: standingText,
    Set: setBy,
    Branch: branchText,
  });
  const body = html`<h1>${title} ${driftBadge(image)}</h1>
    ${only && html`<p class="muted">Only in ${only} · <a href="${link(path)}">Compare all places</a></p>`}
    <div class="card">${versionColumns(image, { repository, branch })}</div>
    <section id="places"><h2>Places${tag && html` at <code>${tag}</code>`}</h2>
      ${tag && html`<p><a href="${link(path, { repository, branch })}#places">Show every version</a></p>`}
      ${items.length > 0 ? places : empty("No place has this tag now.")}${pageLinks(path, query, next)}
    </section>`;
  return { title, body };
}
