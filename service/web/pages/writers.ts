import { listWriters } from "../../views/writers.ts";
import { html, link } from "../html.ts";
import { readQuery, type Screen, text, type Visit } from "../page.ts";
import { empty, filters, paging, table } from "../parts/blocks.ts";
import { ago, badge } from "../parts/text.ts";

const TONES = { ok: "good", stuck: "bad", quiet: "warn" } as const;

export async function writersPage(visit: Visit): Promise<Screen> {
  const query = readQuery(visit.query, { repository: text, cursor: text });
  const { items, next } = await listWriters(visit.viewer, query);
  const list = table("Writers", items, {
    Writer: ({ id, label, email, repository }) =>
      html`<a href="${link("/decisions", { repository, writer: id })}">${label}</a><small>${email}</small>`,
    State: ({ state }) => badge(state, TONES[state]),
    Kind: ({ automation }) => (automation ? "Automation" : "Person"),
    "Last push": ({ lastPush }) => ago(lastPush),
    Accepted: ({ accepted }) => accepted.toLocaleString("en"),
    Refused: ({ refused }) => refused.toLocaleString("en"),
    Repository: ({ repository }) => repository,
  });
  const body = html`<h1>Writers</h1>${filters("/writers", query, [{ name: "repository", label: "Repository" }])}
    ${items.length > 0 ? list : empty("No writers here. A writer is listed from its first push to a guarded branch.")}
    ${paging("/writers", query, next)}`;
  return { title: "Writers", body };
}
