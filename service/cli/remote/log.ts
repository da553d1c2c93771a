import type { AuditEntryView } from "../../app/queries/schemas/actions.ts";
import type { ChangeView } from "../../app/queries/schemas/common.ts";
import type { DecisionView } from "../../app/queries/schemas/decisions.ts";
import { checkNote } from "../../core/decisions/check-note.ts";
import { intentOf } from "../../core/decisions/intent.ts";
import { salvageNotes, splitBySalvage } from "../../core/decisions/salvage.ts";
import { leadFinding } from "../../core/decisions/warnings.ts";
import { UserError } from "../../core/errors.ts";
import { columns } from "../../core/format/text.ts";
import { minuteText } from "../../core/format/values.ts";
import { changeText, findingLines } from "../../core/judge/text.ts";
import { originLines } from "../../core/policy/origins.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import type { DecisionFilter } from "../../infra/store/decision-store.ts";
import type { Page } from "../../infra/store/paging.ts";
import { printJson, printLines } from "../../infra/terminal.ts";
import { collect, repositoriesCalled, type SourceOptions, withSource } from "./source.ts";

export interface LogOptions extends SourceOptions, Omit<DecisionFilter, "cursor"> {
  audit?: boolean;
  format: "text" | "json";
}

function outcomeOf(decision: DecisionView): string {
  const { verdict, landed, count, findings, source } = decision;
  const check = source === "check" && checkNote(decision);
  const accept = findings.some(({ level }) => level === "warn") ? "warned" : "accepted";
  const word = { accept, refuse: "refused", undecided: "undecided" }[verdict];
  const surprise = verdict === "accept" ? landed === false && "not landed" : landed && "landed";
  return [word, verdict === "accept" && intentOf(findings), check, surprise, count > 1 && `${count} times`]
    .filter(Boolean)
    .join(", ");
}

function summaryOf({ message, findings, changes, heldUp }: DecisionView): string {
  const finding = leadFinding(findings);
  const first = finding ?? changes[0];
  if (message || !first) return message ?? "no pin changed";
  const more = (finding ? findings : changes).length - 1;
  return [
    `${finding ? `[${finding.rule}] ` : ""}${changeText(first) || first.file}`,
    more > 0 && `${more} more`,
    ...salvageNotes(heldUp, String),
  ]
    .filter(Boolean)
    .join(", ");
}

export function decisionLines(decisions: DecisionView[]): string[] {
  if (decisions.length === 0) return ["No decisions match."];
  return columns([
    ["TIME (UTC)", "OUTCOME", "REPOSITORY", "BRANCH", "WRITER", "ID", "WHAT"],
    ...decisions.map((it) => [
      minuteText(Date.parse(it.lastTime)),
      outcomeOf(it),
      it.repositoryName,
      it.branch,
      it.writer.label,
      it.id,
      summaryOf(it),
    ]),
  ]);
}

function auditLines(entries: AuditEntryView[]): string[] {
  if (entries.length === 0) return ["Nothing in the audit list matches."];
  const rows = entries.map((it) => [minuteText(Date.parse(it.time)), it.event, it.repositoryName ?? "", it.text]);
  return columns([["TIME (UTC)", "EVENT", "REPOSITORY", "WHAT"], ...rows]);
}

function fullLines(decision: DecisionView): string[] {
  const { writer, landed, pullRequest } = decision;
  const { salvaged, waiting, heldUp } = splitBySalvage(decision.heldUp);
  const pusher = writer.pusher ? `, pushed by ${writer.pusher}` : "";
  const fields = {
    Decision: decision.id,
    Outcome: outcomeOf(decision),
    Cause: decision.message,
    Landed: landed === null ? "not known" : landed ? "yes" : "no",
    Time: decision.time,
    "Last time": decision.count > 1 && decision.lastTime,
    Repository: decision.repositoryName,
    Branch: decision.branch,
    "Pull request": pullRequest !== null && `#${pullRequest}`,
    Writer: `${writer.name} <${writer.email}>${pusher} (${writer.automation ? "automation" : "a person"})`,
    "Listed as": writer.label !== writerLabel({ ...writer, pusher: writer.pusher ?? undefined }) && writer.label,
    Base: decision.base,
    Commit: decision.commit,
    Policy: decision.policyVersion,
    "Base policy": decision.basePolicyVersion,
  };
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? ["", title, ...lines] : []);
  const change = (it: ChangeView): string => `  ${it.file}:${it.line}  ${changeText(it, "  ")}`;
  return [
    ...columns(Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : []))),
    ...section(`Findings, as judged at ${decision.findings[0]?.time}`, decision.findings.flatMap(findingLines)),
    ...section("Changes", decision.changes.map(change)),
    ...section("Salvaged", salvaged.map(change)),
    ...section("Not yet salvaged", waiting.map(change)),
    ...section("Held up with it", heldUp.map(change)),
    ...section(
      "Settings (all others were defaults)",
      originLines(decision.settings ?? []).map((line) => `  ${line}`),
    ),
  ];
}

export function log(id: string | undefined, options: LogOptions): Promise<number> {
  const { branch, verdict, rule, writer, place, since, until, limit, format } = options;
  if (id !== undefined && options.audit) throw new UserError("Give either a decision's id or --audit.");
  const print = <T>({ items, next }: Page<T>, linesOf: (items: T[]) => string[]): number => {
    if (format === "json") printJson(items);
    else printLines([...linesOf(items), ...(next ? ["There are older ones. Raise --limit, or filter."] : [])]);
    return 0;
  };
  return withSource(options, async (source) => {
    if (id === undefined) {
      const common = { repository: options.repository, branch, since, until };
      if (options.audit) return print(await collect((page) => source.audit({ ...common, ...page }), limit), auditLines);
      const [named] = options.repository === undefined ? [] : await repositoriesCalled(source, options.repository);
      const filter = { ...common, repository: named?.name, verdict, rule, writer, place };
      return print(await collect((page) => source.decisions({ ...filter, ...page }), limit), decisionLines);
    }
    const decision = /^[\w-]+$/.test(id) ? await source.decision(id) : undefined;
    if (!decision) {
      throw new UserError(`Found no decision "${id}". It may be past the retention, or outside the token's scope.`);
    }
    if (format === "json") printJson(decision);
    else printLines(fullLines(decision));
    return 0;
  });
}
