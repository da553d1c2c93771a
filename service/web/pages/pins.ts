import { z } from "zod";
import { listPins } from "../../views/pins.ts";
import { html } from "../html.ts";
import { readQuery, type Screen, text, type Visit } from "../page.ts";
import { empty, type Field, filters, isFiltered, paging } from "../parts/blocks.ts";
import { pinTable } from "../parts/pins.ts";

const STATES = ["held", "below-floor"] as const;
const QUERY = { place: text, repository: text, branch: text, state: z.enum(STATES).optional(), cursor: text };
const FIELDS: Field[] = [
  { name: "place", label: "Image or file" },
  { name: "repository", label: "Repository" },
  { name: "branch", label: "Branch" },
  { name: "state", label: "State", choices: STATES },
];

export async function pinsPage(visit: Visit): Promise<Screen> {
  const query = readQuery(visit.query, QUERY);
  const { items, next } = await listPins(visit.viewer, query);
  const none = isFiltered(query)
    ? "No pin matches these filters."
    : "No pins yet. A pin is a place in a file, on a guarded branch, that names an image version.";
  const body = html`<h1>Pins</h1>${filters("/pins", query, FIELDS)}
    ${items.length > 0 ? pinTable("Pins", items) : empty(none)}${paging("/pins", query, next)}`;
  return { title: "Pins", body };
}
