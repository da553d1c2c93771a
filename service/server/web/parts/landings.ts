import type { LandingView, WaitingView } from "../../../app/queries/schemas/landings.ts";
import type { Page } from "../../../infra/store/paging.ts";
import { definitionList, section, table } from "./blocks.ts";
import { type Content, type Html, html } from "./html.ts";
import { ago, badge, branchText, change, changeList, commitId, place } from "./text.ts";

type LandingChange = LandingView["landed"][number] & { reason?: string };

/** `limit` is the most changes to show for each push. */
export function waitingSection({ items }: Page<WaitingView>, more: Content, limit?: number): Content {
  if (items.length === 0) return undefined;
  const list = table("Waiting to land", items, {
    Changes: ({ changes }) => changeList(changes, limit),
    For: ({ writer, way, from }) => html`${writer}<small>${from ? `${way} from ${from}` : way}</small>`,
    Offered: ({ time }) => ago(time),
    Due: ({ due }) => ago(due),
    Branch: branchText,
  });
  return section("Waiting to land", [list, more]);
}

function landingChangeList(changes: LandingChange[], limit = changes.length): Content {
  const items = changes
    .slice(0, limit)
    .map((it) => html`<li>${change(it)}<small>${place(it)} · for ${it.writer} (${it.way})</small>${it.reason}</li>`);
  const more = changes.length > limit && html`<li class="muted">and ${changes.length - limit} more</li>`;
  return changes.length > 0 && html`<ul>${items}${more}</ul>`;
}

export function landingCard(landing: LandingView, limit?: number): Html {
  const { commit, time, landed, leftOut } = landing;
  const tone = leftOut.length > 0 ? "warn" : "good";
  const outcome = commit ? (leftOut.length > 0 ? "Landed in part" : "Landed") : "Nothing landed";
  return html`<article class="card ${tone}">
    <h3>${badge(outcome, tone)} ${commit && commitId(commit)}
      <span class="muted">${branchText(landing)} · ${ago(time)}</span></h3>
    ${definitionList({ Landed: landingChangeList(landed, limit), "Left out": landingChangeList(leftOut, limit) }, "facts")}
  </article>`;
}
