import type { AlertView, StatusView } from "../../../app/queries/schemas/alerts.ts";
import type { DecisionView } from "../../../app/queries/schemas/decisions.ts";
import { isAllowable } from "../../../core/actions/types.ts";
import { splitBySalvage } from "../../../core/decisions/salvage.ts";
import { type ActionForms, actionBar } from "./actions.ts";
import { definitionList } from "./blocks.ts";
import { type Content, type Html, html, link } from "./html.ts";
import { isLockOn } from "./standing.ts";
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

/** The actions that an alert on a change calls for. */
function actionsFor(alert: AlertView, { held }: StatusView, forms: ActionForms): Content {
  const { event, commit, changes } = alert;
  if (!commit || changes.length === 0 || !["rollback", "hold-ending", "unjudged"].includes(event)) return undefined;
  const mayHold = held.next !== null || held.items.some(({ holds }) => holds.some((it) => it.commit === commit));
  return actionBar([forms.lock(alert, changes), mayHold && forms.holds(alert, { commit })]);
}

export function alertCard(alert: AlertView, status: StatusView, forms: ActionForms): Html {
  const { event, repository, text, decision, changes } = alert;
  if (event === "landing-failed") {
    return card(alert, html`<p>${text} · <a href="${link("/landings", { repository })}">See what waits</a></p>`);
  }
  const more = decision
    ? html` · <a href="${link(`/decisions/${decision}`)}">See the decision</a>`
    : changes[0] && html` · <a href="${link(`/pins/${changes[0].pinId}`)}">See the timeline</a>`;
  return card(alert, html`<p>${text}${more}</p>${actionsFor(alert, status, forms)}`);
}

/** `refusal` is the writer's latest refused push. */
export function stuckCard(
  alert: AlertView,
  refusal: DecisionView | undefined,
  status: StatusView,
  forms: ActionForms,
): Html {
  const { changes } = alert;
  if (!refusal || changes.length === 0) return alertCard(alert, status, forms);
  // The alert leaves out what the branch has been given since.
  const asked = new Set([...changes, ...alert.heldUp].map(({ pinId }) => pinId));
  const refused = refusal.findings.filter(({ level, pinId }) => level === "refuse" && asked.has(pinId));
  const { waiting, heldUp } = splitBySalvage(refusal.heldUp.filter(({ pinId }) => asked.has(pinId)));
  const rules = new Set(refused.map(({ rule }) => rule));
  const isAllowed = status.allowances.some(({ decision }) => decision === refusal.id);
  const [heldPin, ...otherHeld] = status.held.items.filter(({ id }) =>
    refused.some((it) => it.rule === "hold" && it.pinId === id),
  );
  const locks = status.locks.filter((it) => rules.has("lock") && isLockOn(it, alert));
  const actions = actionBar([
    !isAllowed && forms.allow(refusal),
    heldPin && otherHeld.length === 0 && forms.holds(heldPin, { pin: heldPin.id }),
    locks.map((it) => forms.unlock(it)),
  ]);
  const hasEnded = ({ rule, retryAt, pinId }: (typeof refused)[number]): boolean => {
    if (rule === "lock") return locks.length === 0;
    if (rule === "hold") return status.held.next === null && !status.held.items.some(({ id }) => id === pinId);
    return retryAt !== undefined && Date.parse(retryAt) <= Date.now();
  };
  const isOver = refused.every((it) => hasEnded(it) || (isAllowed && isAllowable(it)));
  const lists = {
    "Keeps asking for": changeList(changes, LISTED),
    "Not yet salvaged": waiting.length > 0 && changeList(waiting, LISTED),
    "Held up with it": heldUp.length > 0 ? changeList(heldUp, LISTED) : waiting.length === 0 && "Nothing",
    "What to do": isOver
      ? `Nothing. ${isAllowed ? "It is allowed" : "The wait is over"}, so its next try should pass.`
      : refused.find(({ remedy }) => remedy)?.remedy,
  };
  return card(
    alert,
    html`<p>Each retry is refused by <strong>${[...rules].join(", ")}</strong>, the latest ${ago(refusal.lastTime)}.
      <a href="${link(`/decisions/${refusal.id}`)}">See why</a></p>${definitionList(lists, "facts")}${actions}`,
  );
}
