import type { AlertView } from "../../../app/queries/schemas/alerts.ts";
import type { DecisionView } from "../../../app/queries/schemas/decisions.ts";
import { definitionList } from "./blocks.ts";
import { type Html, html, link } from "./html.ts";
import { ago, badge, branchText, changeList, type Tone } from "./text.ts";

const LISTED = 5;
/** An event that is not listed here is shown as a warning. */
const TONES: Record<string, Tone> = {
  stuck: "bad",
  unjudged: "bad",
  unguarded: "bad",
  "no-push-url": "bad",
  "landing-failed": "bad",
  rollback: "plain",
  "hold-ended": "plain",
};

function card(alert: AlertView, content: Html): Html {
  const { event, writer, since } = alert;
  const tone = TONES[event] ?? "warn";
  return html`<article class="card ${tone}">
    <h3>${badge(event, tone)} ${writer} <span class="muted">${branchText(alert)} · began ${ago(since)}</span></h3>
    ${content}
  </article>`;
}

export function alertCard(alert: AlertView): Html {
  const { event, repository, text, decision, changes } = alert;
  if (event === "landing-failed") {
    return card(alert, html`<p>${text} · <a href="${link("/landings", { repository })}">See what waits</a></p>`);
  }
  const more = decision
    ? html` · <a href="${link(`/decisions/${decision}`)}">See the decision</a>`
    : changes[0] && html` · <a href="${link(`/pins/${changes[0].pinId}`)}">See the timeline</a>`;
  return card(alert, html`<p>${text}${more}</p>`);
}

/** `refusal` is the writer's latest refused push. */
export function stuckCard(alert: AlertView, refusal: DecisionView | undefined): Html {
  const { changes, heldUp } = alert;
  if (!refusal || changes.length === 0) return alertCard(alert);
  const refused = refusal.findings.filter(({ level }) => level === "refuse");
  const rules = new Set(refused.map(({ rule }) => rule));
  const lists = {
    "Keeps asking for": changeList(changes, LISTED),
    "Held up with it": heldUp.length > 0 ? changeList(heldUp, LISTED) : "Nothing",
    "What to do": refused.find(({ remedy }) => remedy)?.remedy,
  };
  return card(
    alert,
    html`<p>Each retry is refused by <strong>${[...rules].join(", ")}</strong>, the latest ${ago(refusal.lastTime)}.
      <a href="${link(`/decisions/${refusal.id}`)}">See why</a></p>${definitionList(lists, "facts")}`,
  );
}
