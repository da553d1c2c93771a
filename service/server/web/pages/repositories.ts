import { listRepositories } from "../../../app/queries/repositories.ts";
import type { RepositoryView } from "../../../app/queries/schemas/repositories.ts";
import { counted } from "../../../core/format/text.ts";
import type { Viewer } from "../../../infra/store/paging.ts";
import { empty, pageLinks, table } from "../parts/blocks.ts";
import { type Html, html, link } from "../parts/html.ts";
import { policyText } from "../parts/policy.ts";
import { ago, badge, commitId } from "../parts/text.ts";
import { type PageContent, type PageInput, queryText, readQuery } from "./page.ts";

export function firstSteps({ scope }: Viewer): Html {
  // Others may be guarded. The notice on top of the page says why this reader sees none.
  if (scope.repository ?? scope.host ?? scope.names) return empty("No repository to show.");
  return html`<div class="card">
    <h2>No repository is guarded yet</h2>
    <p>Install the hook in a bare repository. Its pins and their history will show here, and so will each push.</p>
    <pre>highwater install /srv/git/fleet.git --url SERVICE_URL --data DIR</pre>
    <p>To see first what the gate would have refused, replay the history of any full clone.</p>
    <pre>highwater replay -C REPOSITORY</pre>
  </div>`;
}

type Row = RepositoryView & { branch?: RepositoryView["branches"][number] };

export async function repositoriesPage({ viewer, query: given }: PageInput): Promise<PageContent> {
  const query = readQuery(given, { cursor: queryText });
  const { items, next } = await listRepositories(viewer, query);
  const rows = items.flatMap((it): Row[] =>
    it.branches.length > 0 ? it.branches.map((branch) => ({ ...it, branch })) : [it],
  );
  const list = table("Repositories", rows, {
    Repository: ({ name, shortName, host, guarded, displaced }) =>
      html`<a href="${link("/decisions", { repository: name })}">${shortName}</a>
      ${!guarded && badge("unguarded", "bad")}
      <small>${host ?? (name !== shortName && name)}</small>
      ${displaced && html`<small>Another has its name. If it was deleted, run <code>highwater forget ${shortName}</code>.</small>`}`,
    Branch: ({ branch }) => branch?.name ?? html`<span class="muted">No history read yet</span>`,
    Pins: ({ name, branch }) =>
      branch &&
      html`<a href="${link("/pins", { repository: name, branch: branch.name })}">${counted(branch.pins, "pin")}</a>`,
    Commits: ({ branch }) => branch?.commits.toLocaleString("en"),
    Tip: ({ branch }) => branch && html`${commitId(branch.tip)}<small>${ago(branch.lastCommit)}</small>`,
    Policy: ({ branch }) => branch && policyText(branch),
  });
  const body = html`<h1>Repositories</h1>${rows.length > 0 ? list : firstSteps(viewer)}${pageLinks("/repositories", query, next)}`;
  return { title: "Repositories", body };
}
