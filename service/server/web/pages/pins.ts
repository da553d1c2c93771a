import { z } from "zod";
import { listPins } from "../../../app/queries/pins.ts";
import { PIN_KINDS } from "../../../core/pins/kind.ts";
import { empty, type Field, filters, isFiltered, pageLinks } from "../parts/blocks.ts";
import { html } from "../parts/html.ts";
import { pinTable } from "../parts/pins.ts";
import { placeField, repositoryFilter } from "./fields.ts";
import { type PageContent, type PageInput, queryText, readQuery } from "./page.ts";

const STATES = ["held", "below-floor"] as const;
const QUERY = {
  place: queryText,
  repository: queryText,
  branch: queryText,
  kind: z.enum(PIN_KINDS).optional(),
  state: z.enum(STATES).optional(),
  cursor: queryText,
};
const FIELDS: Field[] = [
  { name: "branch", label: "Branch" },
  { name: "kind", label: "Kind", choices: PIN_KINDS },
  { name: "state", label: "State", choices: STATES },
];

export async function pinsPage(input: PageInput): Promise<PageContent> {
  const { query, repositoryField } = await repositoryFilter(input.viewer, readQuery(input.query, QUERY));
  const { items, next } = await listPins(input.viewer, query);
  const none = isFiltered(query)
    ? "No pin matches these filters."
    : "No pins yet. A pin is a place in a file, on a guarded branch, that names the version of an image, a chart or a git ref.";
  const fields = [await placeField(input.viewer, query.place), repositoryField, ...FIELDS];
  const body = html`<h1>Pins</h1>${filters("/pins", query, fields)}
    ${items.length > 0 ? pinTable("Pins", items) : empty(none)}${pageLinks("/pins", query, next)}`;
  return { title: "Pins", body };
}
