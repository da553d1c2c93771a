import { z } from "zod";
import { listDecisions } from "../../../app/queries/decisions.ts";
import { RULE_IDS } from "../../../core/rules/index.ts";
import { empty, type Field, filters, isFiltered, pageLinks } from "../parts/blocks.ts";
import { decisionTable } from "../parts/decisions.ts";
import { html } from "../parts/html.ts";
import { type PageContent, type PageInput, queryText, readQuery } from "./page.ts";

const VERDICTS = ["accept", "refuse", "undecided"] as const;
const DAY_MS = 86_400_000;
const day = z.iso.date("give a day, such as 2025-03-01").optional();

const QUERY = {
  place: queryText,
  writer: queryText,
  repository: queryText,
  branch: queryText,
  verdict: z.enum(VERDICTS).optional(),
  rule: z.enum(RULE_IDS).optional(),
  from: day,
  to: day,
  cursor: queryText,
};

const FIELDS: Field[] = [
  { name: "place", label: "Image or file" },
  { name: "writer", label: "Writer" },
  { name: "repository", label: "Repository" },
  { name: "branch", label: "Branch" },
  { name: "verdict", label: "Verdict", choices: VERDICTS },
  { name: "rule", label: "Rule", choices: RULE_IDS },
  { name: "from", label: "From", type: "date" },
  { name: "to", label: "To", type: "date" },
];

export async function decisionsPage(input: PageInput): Promise<PageContent> {
  const query = readQuery(input.query, QUERY);
  const since = query.from ? Date.parse(query.from) : undefined;
  const until = query.to ? Date.parse(query.to) + DAY_MS : undefined;
  const { items, next } = await listDecisions(input.viewer, { ...query, since, until });
  const none = isFiltered(query)
    ? "No decision matches these filters."
    : "No decisions yet. The next push to a guarded branch will show here.";
  const body = html`<h1>Decisions</h1>${filters("/decisions", query, FIELDS)}
    ${items.length > 0 ? decisionTable(items) : empty(none)}${pageLinks("/decisions", query, next)}`;
  return { title: "Decisions", body };
}
