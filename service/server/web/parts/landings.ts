import type { ChangeView } from "../../../app/queries/schemas/common.ts";
import type { LandingView, WaitingView } from "../../../app/queries/schemas/landings.ts";
import type { Page } from "../../../infra/store/paging.ts";
import { definitionList, section, table } from "./blocks.ts";
import { type Content, type Html, html } from "./html.ts";
import { ago, badge, branchText, change, commitId, place } from "./text.ts";

/** `limit` is the most changes to show for each push. */
export function waitingSection({ items }: Page<WaitingView>, more: Content, limit?: number): Content {
  if (items.length === 0) return undefined;
  const list = table("Waiting to land", items, {
    Changes: ({ changes }) =>
      reasonedList(
        changes.map((it) => ({ ...it, reason: it.waitsFor })),
        place,
        limit,
      ),
    For: ({ writer, way, from }) => html`${writer}<small>${from ? `${way} from ${from}` : way}</small>`,
    Offered: ({ time }) => ago(time),
    Due: ({ due, changes }) =>
      html`${ago(due)}${changes.some((it) => it.waitsFor) && html`<small>to be judged again</small>`}`,
    Branch: branchText,
  });
  return section("Waiting to land", [list, more]);
}

function reasonedList<T extends ChangeView & { reason?: string }>(
  changes: T[],
  note: (change: T) => string,
  limit = changes.length,
): Content {
  const items = changes.slice(0, limit).map((it) => html`<li>${change(it)}<small>${note(it)}</small>${it.reason}</li>`);
  const more = changes.length > limit && html`<li class="muted">and ${changes.length - limit} more</li>`;
  return changes.length > 0 && html`<ul>${items}${more}</ul>`;
}

export function landingCard(landing: LandingView, limit?: number): Html {
  const { commit, time, landed, leftOut } = landing;
  const note = (it: LandingView["landed"][number]): string => `${place(it)} · for ${it.writer} (${it.way})`;
  const tone = leftOut.length > 0 ? "warn" : "good";
  const outcome = commit ? (leftOut.length > 0 ? "Landed in part" : "Landed") : "Nothing landed";
  return html`<article class="card ${tone}">
    <h3>${badge(outcome, tone)} ${commit && commitId(commit)}
      <span class="muted">${branchText(landing)} · ${ago(time)}</span></h3>
    ${definitionList({ Landed: reasonedList(landed, note, limit), "Left out": reasonedList(leftOut, note, limit) }, "facts")}
  </article>`;
}
