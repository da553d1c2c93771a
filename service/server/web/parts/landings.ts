import type { LandingView, WaitingView } from "../../../app/queries/schemas.ts";
import type { Page } from "../../../infra/store/paging.ts";
import { facts, section, table } from "./blocks.ts";
import { type Content, type Html, html } from "./html.ts";
import { ago, badge, branchText, change, changeList, commitId, place } from "./text.ts";

type Outcome = LandingView["landed"][number] & { reason?: string };

/** `most` limits the changes shown of each push. */
export function waitingSection({ items }: Page<WaitingView>, more: Content, most?: number): Content {
  if (items.length === 0) return undefined;
  const list = table("Waiting to land", items, {
    Changes: ({ changes }) => changeList(changes, most),
    For: ({ writer, way, from }) => html`${writer}<small>${from ? `${way} from ${from}` : way}</small>`,
    Offered: ({ time }) => ago(time),
    Due: ({ due }) => ago(due),
    Branch: branchText,
  });
  return section("Waiting to land", [list, more]);
}

function outcomeList(outcomes: Outcome[], most = outcomes.length): Content {
  const items = outcomes
    .slice(0, most)
    .map((it) => html`<li>${change(it)}<small>${place(it)} · for ${it.writer} (${it.way})</small>${it.reason}</li>`);
  const more = outcomes.length > most && html`<li class="muted">and ${outcomes.length - most} more</li>`;
  return outcomes.length > 0 && html`<ul>${items}${more}</ul>`;
}

export function landingCard(landing: LandingView, most?: number): Html {
  const { commit, time, landed, leftOut } = landing;
  const tone = leftOut.length > 0 ? "warn" : "good";
  const outcome = commit ? (leftOut.length > 0 ? "Landed in part" : "Landed") : "Nothing landed";
  return html`<article class="card ${tone}">
    <h3>${badge(outcome, tone)} ${commit && commitId(commit)}
      <span class="muted">${branchText(landing)} · ${ago(time)}</span></h3>
    ${facts({ Landed: outcomeList(landed, most), "Left out": outcomeList(leftOut, most) }, "facts")}
  </article>`;
}
