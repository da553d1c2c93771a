import type { AllowanceView, LockView } from "../../../app/queries/schemas/actions.ts";
import { type ActionForms, actionBar } from "./actions.ts";
import { type Html, html, link } from "./html.ts";
import { ago, badge, branchText, deadline } from "./text.ts";

// The actions that are in force.

export function isLockOn(lock: LockView, { repository, branch }: { repository: string; branch: string }): boolean {
  return lock.repository === repository && (lock.branch ?? branch) === branch;
}

export function lockCard(lock: LockView, forms: ActionForms): Html {
  const { repositoryName, branch, target, by, reason, since, until } = lock;
  return html`<article class="card warn">
    <h3>${badge("locked", "warn")} <code>${target}</code>
      <span class="muted">${branchText({ repositoryName, branch: branch ?? "every branch" })} · set ${ago(since)}</span></h3>
    <p>${by}: ${reason}</p>
    <p>${until ? html`Ends ${deadline(until)}` : "It lasts until it is unlocked."}</p>${actionBar([forms.unlock(lock)])}
  </article>`;
}

export function allowanceCard(allowance: AllowanceView): Html {
  const { writer, files, by, reason, since, until, decision } = allowance;
  return html`<article class="card warn">
    <h3>${badge("allowed", "warn")} ${writer} <span class="muted">${branchText(allowance)} · set ${ago(since)}</span></h3>
    <p>${by}: ${reason}</p>
    <p>Its refused changes to ${files.join(", ")} may land once, and have not yet.
      <a href="${link(`/decisions/${decision}`)}">See the decision</a></p>
    <p>Ends ${deadline(until)}</p>
  </article>`;
}
