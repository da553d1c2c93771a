import { z } from "zod";
import { listImages } from "../../../app/queries/images.ts";
import { imageText } from "../../../core/format/values.ts";
import { PIN_KINDS } from "../../../core/pins/kind.ts";
import { empty, type Field, filters, isFiltered, pageLinks } from "../parts/blocks.ts";
import { html, link } from "../parts/html.ts";
import { driftBadge, versionColumns } from "../parts/images.ts";
import { repositoryFilter } from "./fields.ts";
import { type PageContent, type PageInput, queryText, readQuery } from "./page.ts";

const IMAGES_ON_A_PAGE = 25;
const PLACES = ["differ", "agree"] as const;
const QUERY = {
  image: queryText,
  repository: queryText,
  branch: queryText,
  kind: z.enum(PIN_KINDS).optional(),
  places: z.enum(PLACES).optional(),
  cursor: queryText,
};
const FIELDS: Field[] = [
  { name: "branch", label: "Branch" },
  { name: "kind", label: "Kind", choices: PIN_KINDS },
  { name: "places", label: "Places", choices: PLACES },
];

export async function imagesPage(input: PageInput): Promise<PageContent> {
  const { query, repositoryField } = await repositoryFilter(input.viewer, readQuery(input.query, QUERY));
  const fields = [{ name: "image", label: "Image", hint: "Part of its name" }, repositoryField, ...FIELDS];
  const { repository, branch, places } = query;
  const drift = places && places === "differ";
  const { items, next } = await listImages(input.viewer, { ...query, drift, limit: IMAGES_ON_A_PAGE });
  const cards = items.map(
    (it) => html`<article class="card">
      <h2 class="name"><a href="${link(`/images/${it.id}`, { repository, branch })}">${imageText(it.image, it.kind)}</a> ${driftBadge(it)}</h2>
      ${versionColumns(it, { repository, branch })}
    </article>`,
  );
  const none = isFiltered(query)
    ? "No image matches these filters."
    : "No images yet. Each image that a pin names will show here, with its version in every place.";
  const body = html`<h1>Images</h1>${filters("/images", query, fields)}
    ${items.length > 0 ? cards : empty(none)}${pageLinks("/images", query, next)}`;
  return { title: "Images", body };
}
