import { listStanding } from "../../../app/queries/actions.ts";
import { findDecision } from "../../../app/queries/decisions.ts";
import { pinViewOf } from "../../../app/queries/pins.ts";
import { namesFor } from "../../../app/queries/repository-names.ts";
import type { DecisionView } from "../../../app/queries/schemas/decisions.ts";
import { splitBySalvage } from "../../../core/decisions/salvage.ts";
import { counted } from "../../../core/format/text.ts";
import { findPinRow } from "../../../infra/store/pin-store.ts";
import { actionBar } from "../parts/actions.ts";
import { definitionList, section } from "../parts/blocks.ts";
import { LEVEL_TONES, outcomeOf } from "../parts/decisions.ts";
import { type Content, type Html, html, link } from "../parts/html.ts";
import { holdTable } from "../parts/pins.ts";
import { policyText, settingsSection } from "../parts/policy.ts";
import { allowanceCard, isLockOn, lockCard } from "../parts/standing.ts";
import { ago, badge, branchText, change, changeList, clock, commitId, place } from "../parts/text.ts";
import { type PageContent, PageError, type PageInput } from "./page.ts";

const LEVELS = { refuse: "refused", warn: "warning", allow: "declared" };
const PINS_LOOKED_UP = 20;
const SOURCES: Record<string, string> = {
  hook: "The hook",
  check: "A check, before the merge",
  landed: "After it had landed",
};

function findingCard(finding: DecisionView["findings"][number]): Html {
  const { rule, level, message, remedy, commit, writer, time } = finding;
  return html`<article class="card ${LEVEL_TONES[level]}">
    <h3>${badge(`${rule}: ${LEVELS[level]}`, LEVEL_TONES[level])} <span>${change(finding)}</span></h3>
    <small>${place(finding)} · commit ${commitId(commit)} by ${writer} · as judged at ${clock(time)}, ${ago(time)}</small>
    <p>${message}</p>
    ${remedy && html`<p><strong>What to do:</strong> ${remedy}</p>`}
  </article>`;
}

function pushDetails(decision: DecisionView): Html {
  const { repository, writer, time, lastTime, count, landed, base, commit, pullRequest } = decision;
  const theirs = link("/decisions", { repository, writer: writer.id });
  return definitionList({
    Writer: html`<a href="${theirs}">${writer.label}</a> ${badge(writer.automation ? "automation" : "person")}`,
    Author: `${writer.name} <${writer.email}>`,
    Pusher: writer.pusher ?? "Not named by the host",
    Branch: branchText(decision),
    Time: html`${clock(lastTime)}<small>${ago(lastTime)}</small>`,
    Repeated: count > 1 && html`${counted(count, "time")} in all<small>first at ${clock(time)}</small>`,
    Commits: html`${base && html`${commitId(base)} → `}${commitId(commit)}`,
    "Pull request": pullRequest !== null && `#${pullRequest}`,
    Landed: landed === null ? decision.source !== "check" && "Not seen to land yet" : landed ? "Yes" : "No",
    Policy: policyText(decision),
    Judged: SOURCES[decision.source] ?? decision.source,
  });
}

/** What an operator can do about the findings, and what of that is in force. */
async function responses(decision: DecisionView, { viewer, forms }: PageInput): Promise<Content> {
  const { id, repository, findings } = decision;
  const { locks, allowances } = await listStanding(viewer, repository);
  const allowance = allowances.find((it) => it.decision === id);
  const own = locks.filter((it) => isLockOn(it, decision) && findings.some(({ rule }) => rule === "lock"));
  const ids = [...new Set(findings.map(({ pinId }) => pinId))].slice(0, PINS_LOOKED_UP);
  const rows = await Promise.all(ids.map((it) => findPinRow(viewer, it)));
  const names = await namesFor(viewer);
  const held = rows.flatMap((row) => (row ? pinViewOf(row, names) : [])).filter(({ holds }) => holds.length > 0);
  return [
    actionBar([
      !allowance && forms.allow(decision),
      own.length === 0 && rows.some(Boolean) && forms.lock(decision, findings),
    ]),
    allowance && allowanceCard(allowance),
    own.length > 0 &&
      section(
        "Locks",
        own.map((it) => lockCard(it, forms)),
      ),
    held.length > 0 && section("Active holds", holdTable(held, forms)),
  ];
}

export async function decisionPage(input: PageInput): Promise<PageContent> {
  const { viewer, id } = input;
  const decision = await findDecision(viewer, id);
  if (!decision) {
    const causes = "It may be older than the service keeps, or in a repository that you may not see.";
    throw new PageError(404, "No such decision", causes);
  }
  const { writer, branch, message, findings, changes, repository } = decision;
  const { salvaged, waiting, heldUp } = splitBySalvage(decision.heldUp);
  const title = `${outcomeOf(decision)[0]}: ${writer.label} on ${branch}`;
  const whole = html`<p class="muted">No rule is against these, but a push is accepted or refused whole.</p>`;
  const note = (words: string, more: string): Html =>
    html`<p class="muted">${words} <a href="${link("/landings", { repository })}">${more}</a></p>`;
  const taken = note("The service took these to land in a commit of its own.", "See what landed");
  const queued = note("The service has yet to land these in a commit of its own.", "See what waits");
  const leftOut = heldUp.some(({ salvage }) => salvage) && note("Salvage left out what it had taken.", "See why");
  const body = html`<h1>${title}</h1>
    ${message && html`<p class="card warn">${message}</p>`}
    ${findings.length > 0 && section("Findings", [findings.map(findingCard), await responses(decision, input)])}
    ${salvaged.length > 0 && section("Salvaged", html`<div class="card">${changeList(salvaged)}${taken}</div>`)}
    ${waiting.length > 0 && section("Not yet salvaged", html`<div class="card warn">${changeList(waiting)}${queued}</div>`)}
    ${heldUp.length > 0 && section("Held up with it", html`<div class="card">${changeList(heldUp)}${whole}${leftOut}</div>`)}
    ${changes.length > 0 && section("Changes that passed", html`<div class="card">${changeList(changes)}</div>`)}
    ${section("The push", pushDetails(decision))}
    ${settingsSection(decision.settings)}`;
  return { title, body };
}
