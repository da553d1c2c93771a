import { z } from "zod";
import type { GiteaClient } from "../../infra/gitea/client.ts";
import { type CheckReport, reportSummary, reportTitle } from "../report.ts";

const MARKER = "<!-- highwater -->";
/** It fits the column in each database that Gitea runs on. */
const MAX_COMMENT_BYTES = 60_000;

const comments = z.array(z.object({ id: z.number(), body: z.string(), user: z.object({ id: z.number() }).nullish() }));

/** Gitea looks for mentions, references and addresses after it has decoded entities. A digest must stay fit to copy. */
function withoutReferences(markdown: string): string {
  return markdown.replace(/&#(?:64;(?!sha256:)|3[35];)/g, "$&&#8203;");
}

function commentText(report: CheckReport): string {
  const heading = `${MARKER}\n**Highwater: ${reportTitle(report)}** at ${report.head}`;
  return `${heading}\n\n${withoutReferences(reportSummary(report, MAX_COMMENT_BYTES))}`.trim();
}

/** Only findings start a comment. Once there is one, it says what the last check said. */
export async function saveComment(client: GiteaClient, path: string, pull: number, report: CheckReport): Promise<void> {
  const { id: account } = await client.account();
  // This list has no pages.
  const all = await client.get(`${path}/issues/${pull}/comments`, comments);
  const [own, ...repeats] = all.filter(({ user, body }) => user?.id === account && body.startsWith(MARKER));
  const body = commentText(report);
  if (!own && report.findings.length > 0) await client.write("POST", `${path}/issues/${pull}/comments`, { body });
  if (own && own.body !== body) await client.write("PATCH", `${path}/issues/comments/${own.id}`, { body });
  // A request that timed out may have been carried out after its retry.
  for (const { id } of repeats) await client.write("DELETE", `${path}/issues/comments/${id}`);
}
