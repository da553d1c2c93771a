import type { WriterGroupView } from "../../../app/queries/schemas/writers.ts";
import { listWriterGroups } from "../../../app/queries/writer-groups.ts";
import { empty, filters, isFiltered, pageLinks, table } from "../parts/blocks.ts";
import { type Html, html, link } from "../parts/html.ts";
import { ago, badge } from "../parts/text.ts";
import { repositoryFilter, writerField } from "./fields.ts";
import { type PageContent, type PageInput, queryText, readQuery } from "./page.ts";

const TONES = { ok: "good", stuck: "bad", quiet: "warn" } as const;
const REPOSITORIES_SHOWN = 5;
/** What fits in an address. */
const IDS_IN_LINK = 250;

/** Those in which it is not ok come first, and say so if it has others. */
function repositoryList({ repositories }: WriterGroupView): Html {
  const shown = repositories.slice(0, REPOSITORIES_SHOWN).map(({ repositoryName, state }, index) => {
    const mark = state !== "ok" && repositories.length > 1 && html` ${badge(state, TONES[state])}`;
    return html`${index > 0 && ", "}${repositoryName}${mark}`;
  });
  return html`${shown}${repositories.length > shown.length && ` and ${repositories.length - shown.length} more`}`;
}

export async function writersPage(input: PageInput): Promise<PageContent> {
  const given = readQuery(input.query, { repository: queryText, writer: queryText, cursor: queryText });
  const { query, repositoryField } = await repositoryFilter(input.viewer, given);
  const { items, next } = await listWriterGroups(input.viewer, query);
  const list = table("Writers", items, {
    Writer: ({ writerIds, label, emails }) => {
      const theirs = link("/decisions", {
        repository: query.repository,
        writer: writerIds.slice(0, IDS_IN_LINK).join(","),
      });
      return html`<a href="${theirs}">${label}</a><small>${emails.join(", ")}</small>`;
    },
    State: ({ state }) => badge(state, TONES[state]),
    Kind: ({ automation }) => (automation ? "Automation" : "Person"),
    "Last push": ({ lastPush }) => ago(lastPush),
    Accepted: ({ accepted }) => accepted.toLocaleString("en"),
    Refused: ({ refused }) => refused.toLocaleString("en"),
    Repositories: repositoryList,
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
