import { listWriters } from "../../../app/queries/writers.ts";
import { empty, filters, isFiltered, pageLinks, table } from "../parts/blocks.ts";
import { html, link } from "../parts/html.ts";
import { ago, badge } from "../parts/text.ts";
import { repositoryFilter, writerField } from "./fields.ts";
import { type PageContent, type PageInput, queryText, readQuery } from "./page.ts";

const TONES = { ok: "good", stuck: "bad", quiet: "warn" } as const;

export async function writersPage(input: PageInput): Promise<PageContent> {
  const given = readQuery(input.query, { repository: queryText, writer: queryText, cursor: queryText });
  const { query, repositoryField } = await repositoryFilter(input.viewer, given);
  const { items, next } = await listWriters(input.viewer, query);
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
  const none = isFiltered(query)
    ? "No writer matches these filters."
    : "No writers yet. A writer is listed from its first push to a guarded branch or an intake branch.";
  const fields = [await writerField(input.viewer, query.writer), repositoryField];
  const body = html`<h1>Writers</h1>${filters("/writers", query, fields)}
    ${items.length > 0 ? list : empty(none)}
    ${pageLinks("/writers", query, next)}`;
  return { title: "Writers", body };
}
