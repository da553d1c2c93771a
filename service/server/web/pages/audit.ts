import { z } from "zod";
import { findAuditEntry, listAudit } from "../../../app/queries/actions.ts";
import type { AuditEntryView } from "../../../app/queries/schemas/actions.ts";
import { AUDIT_EVENTS } from "../../../infra/store/audit-store.ts";
import { definitionList, empty, filters, isFiltered, pageLinks, table } from "../parts/blocks.ts";
import { type Content, html, link } from "../parts/html.ts";
import { badge, branchText, clock, commitId } from "../parts/text.ts";
import { repositoryFilter } from "./fields.ts";
import { type PageContent, PageError, type PageInput, queryText, readQuery } from "./page.ts";

const QUERY = { repository: queryText, branch: queryText, event: z.enum(AUDIT_EVENTS).optional(), cursor: queryText };

function whereOf({ repositoryName, branch }: AuditEntryView): Content {
  return repositoryName && branchText({ repositoryName, branch: branch ?? "" });
}

function decisionLink({ decision }: AuditEntryView): Content {
  return decision && html`<a href="${link(`/decisions/${decision}`)}">See the decision</a>`;
}

export async function auditPage({ viewer, query: given }: PageInput): Promise<PageContent> {
  const { query, repositoryField } = await repositoryFilter(viewer, readQuery(given, QUERY), true);
  const { items, next } = await listAudit(viewer, query);
  const fields = [
    repositoryField,
    { name: "branch", label: "Branch" },
    { name: "event", label: "Event", choices: AUDIT_EVENTS },
  ];
  const list = table("Audit", items, {
    Time: ({ id, time }) => html`<a href="${link(`/audit/${id}`)}">${clock(time)}</a>`,
    Event: ({ event }) => badge(event),
    What: (it) => html`${it.text} ${decisionLink(it)}`,
    Where: whereOf,
  });
  const none = isFiltered(query)
    ? "No entry matches these filters."
    : "Nothing yet. Rollbacks, ended holds, policy changes, operators' actions and tokens will show here.";
  const body = html`<h1>Audit</h1>${filters("/audit", query, fields)}
    ${items.length > 0 ? list : empty(none)}${pageLinks("/audit", query, next)}`;
  return { title: "Audit", body };
}

/** A form leads here once its action is done. */
export async function auditEntryPage({ viewer, id }: PageInput): Promise<PageContent> {
  const entry = await findAuditEntry(viewer, id);
  if (!entry) throw new PageError(404, "No such entry", "It may be about a repository that you may not see.");
  const { event, text, time, by, commit } = entry;
  const title = `Recorded: ${event}`;
  const body = html`<h1>${title}</h1><p class="card good" role="status">${text} ${decisionLink(entry)}</p>
    ${definitionList({ Time: clock(time), By: by, Where: whereOf(entry), Commit: commit && commitId(commit) })}
    <p><a href="${link("/")}">Go to the overview</a></p>`;
  return { title, body };
}
