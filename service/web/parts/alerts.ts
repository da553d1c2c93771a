import type { AlertView } from "../../views/alerts.ts";
import { type Content, type Html, html, link } from "../html.ts";
import { facts } from "./blocks.ts";
import { ago, badge, branchText, changeList, type Tone } from "./text.ts";

const LISTED = 5;
/** A kind that is not named here is shown as a warning. */
const TONES: Record<string, Tone> = { stuck: "bad", unjudged: "bad", rollback: "plain" };

function stuckDetails({ changes, heldUp }: AlertView): Content {
  const lists = {
    "Keeps asking for": changes.length > 0 && changeList(changes, LISTED),
    "Held up with it": heldUp.length > 0 && changeList(heldUp, LISTED),
  };
  return changes.length > 0 && facts(lists, "facts");
}

export function alertCard(alert: AlertView): Html {
  const { event, writer, since, text, decision, changes } = alert;
  const tone = TONES[event] ?? "warn";
  const isStuck = event === "stuck";
  const more = decision
    ? html`<a href="${link(`/decisions/${decision}`)}">${isStuck ? "See why, and what to do" : "See the decision"}</a>`
    : changes[0] && html`<a href="${link(`/pins/${changes[0].pinId}`)}">See the timeline</a>`;
  return html`<article class="card ${tone}">
    <h3>${badge(event, tone)} ${writer} <span class="muted">${branchText(alert)} · began ${ago(since)}</span></h3>
    <p>${text} ${more}</p>
    ${isStuck && stuckDetails(alert)}
  </article>`;
}
