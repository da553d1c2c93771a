import { z } from "zod";
import { listDecisions } from "../../../app/queries/decisions.ts";
import { VERDICT_FILTERS } from "../../../app/queries/schemas/decisions.ts";
import { RULE_IDS } from "../../../core/rules/index.ts";
import { empty, type Field, filters, isFiltered, pageLinks } from "../parts/blocks.ts";
import { decisionTable } from "../parts/decisions.ts";
import { html, link } from "../parts/html.ts";
import { placeField, repositoryFilter, writerField } from "./fields.ts";
import { type PageContent, type PageInput, queryText, readQuery } from "./page.ts";

const DAY_MS = 86_400_000;
const day = z.iso.date("give a day, such as 2025-03-01").optional();

const QUERY = {
  place: queryText,
  writer: queryText,
  repository: queryText,
  branch: queryText,
  verdict: z.enum(VERDICT_FILTERS).optional(),
  rule: z.enum(RULE_IDS).optional(),
  from: day,
  to: day,
  cursor: queryText,
};

const FIELDS: Field[] = [
  { name: "branch", label: "Branch" },
  { name: "verdict", label: "Verdict", choices: VERDICT_FILTERS },
  { name: "rule", label: "Rule", choices: RULE_IDS },
  { name: "from", label: "From", type: "date" },
  { name: "to", label: "To", type: "date" },
];

export async function decisionsPage(input: PageInput): Promise<PageContent> {
  const { viewer } = input;
  const { query, repositoryField } = await repositoryFilter(viewer, readQuery(input.query, QUERY));
  const since = query.from ? Date.parse(query.from) : undefined;
  const until = query.to ? Date.parse(query.to) + DAY_MS : undefined;
  const { items, next } = await listDecisions(viewer, { ...query, since, until });
  const listed = items.flatMap(({ findings, changes, heldUp }) => [...findings, ...changes, ...heldUp]);
  const named = [
    await placeField(viewer, query.place, listed),
    await writerField(viewer, query.writer),
    repositoryField,
  ];
  const { repository, place, writer } = query;
  const intake = html` A push to an intake branch makes none: see <a href="${link("/landings", { repository, place, writer })}">the landings</a>.`;
  const none = isFiltered(query)
    ? ["No decision matches these filters.", writer && intake]
    : "No decisions yet. The next push to a guarded branch will show here.";
  const body = html`<h1>Decisions</h1>${filters("/decisions", query, [...named, ...FIELDS])}
    ${items.length > 0 ? decisionTable(items) : empty(none)}${pageLinks("/decisions", query, next)}`;
  return { title: "Decisions", body };
}
