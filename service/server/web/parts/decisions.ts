import type { DecisionView } from "../../../app/queries/schemas/decisions.ts";
import { checkNote } from "../../../core/decisions/check-note.ts";
import { intentOf } from "../../../core/decisions/intent.ts";
import { salvageNotes } from "../../../core/decisions/salvage.ts";
import { leadFinding } from "../../../core/decisions/warnings.ts";
import { capitalized, counted } from "../../../core/format/text.ts";
import type { Level } from "../../../core/judge/finding.ts";
import { table } from "./blocks.ts";
import { type Content, type Html, html, link } from "./html.ts";
import { ago, badge, branchText, change, type Tone } from "./text.ts";

export const LEVEL_TONES: Record<Level, Tone> = { refuse: "bad", warn: "warn", allow: "plain" };

export function outcomeOf({ verdict, landed, findings }: DecisionView): [string, Tone] {
  if (verdict === "undecided") return ["Undecided", "warn"];
  if (verdict === "refuse") return [landed ? "Landed anyway" : "Refused", "bad"];
  if (findings.some(({ level }) => level === "warn")) return ["Warned", "warn"];
  return [capitalized(intentOf(findings) ?? "accepted"), "good"];
}

function summary({ message, findings, changes, heldUp }: DecisionView): Content {
  const lead = leadFinding(findings) ?? changes[0];
  if (!lead) return message ?? html`<span class="muted">No version changed</span>`;
  const rules = new Map(findings.filter((it) => it.pinId === lead.pinId).map(({ rule, level }) => [rule, level]));
  const others = new Set([...findings, ...changes].map(({ pinId }) => pinId)).size - 1;
  const notes = [others > 0 && `and ${others} more`, ...salvageNotes(heldUp, (count) => counted(count, "change"))];
  return html`${change(lead)} ${[...rules].map(([rule, level]) => html`${badge(rule, LEVEL_TONES[level])} `)}
    <small>${notes.filter(Boolean).join(" · ")}</small>`;
}

/** Another hook may have declined a push that the gate accepted. */
function landingNote(decision: DecisionView): Content {
  const { verdict, source, landed } = decision;
  if (source === "check") return html`<small>${checkNote(decision)}</small>`;
  if (verdict !== "accept" || source !== "hook" || landed) return undefined;
  return html`<small>${landed === false ? "did not land" : "not seen to land"}</small>`;
}

export function decisionTable(decisions: DecisionView[], name = "Decisions"): Html {
  return table(name, decisions, {
    Decision: ({ id, lastTime }) => html`<a href="${link(`/decisions/${id}`)}">${ago(lastTime)}</a>`,
    Verdict: (it) => html`<a href="${link(`/decisions/${it.id}`)}" tabindex="-1">${badge(...outcomeOf(it))}</a>
      ${it.count > 1 && html`<small>${counted(it.count, "time")}</small>`}
      ${landingNote(it)}`,
    Change: summary,
    Writer: ({ writer }) => writer.label,
    Branch: branchText,
  });
}
