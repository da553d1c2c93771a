import type { StatusView } from "../../app/queries/schemas/alerts.ts";
import type { WaitingView } from "../../app/queries/schemas/landings.ts";
import type { PinView } from "../../app/queries/schemas/pins.ts";
import type { RepositoryView } from "../../app/queries/schemas/repositories.ts";
import type { WriterGroupView } from "../../app/queries/schemas/writers.ts";
import { isForAll, scopeText } from "../../core/access/grant.ts";
import { columns } from "../../core/format/text.ts";
import { imageText, minuteText, shortId, valueText } from "../../core/format/values.ts";
import { changeText } from "../../core/judge/text.ts";
import { peekToken } from "../../infra/auth/tokens.ts";
import { printJson, printLines, printWarning } from "../../infra/terminal.ts";
import { collect, repositoriesCalled, type SourceOptions, withSource } from "./source.ts";
import { warningHeadline, warningLines } from "./warnings.ts";

export interface StatusOptions extends SourceOptions {
  repository?: string;
  format: "text" | "json";
}

const PEOPLE_SHOWN = 10;
const REPOSITORIES_SHOWN = 3;

const when = (time: string): string => minuteText(Date.parse(time));
const indented = (line: string): string => `  ${line}`;

/** Stands where "Nothing needs attention" would. */
function whyNoRepository({ token = "" }: StatusOptions): string {
  const grant = peekToken(token.trim());
  if (!grant || isForAll(grant)) return "No repository is guarded yet.";
  return `This token sees no repository: it is for ${scopeText(grant)}, and no repository matches that.`;
}

function attentionLines({ alerts, locks, allowances, held, belowFloor, warnings }: StatusView): string[] {
  const pin = (it: PinView): string =>
    `${it.repositoryName} ${it.branch} ${it.file}:${it.line}  ${imageText(it.image, it.kind)} is at ${valueText(it)}`;
  const holds = (it: PinView): string =>
    it.holds.map(({ value, until }) => `${value} is held${until ? ` until ${when(until)} UTC` : ""}`).join(", ");
  const lines = [
    ...alerts.items.flatMap(({ event, repositoryName, since, text, decision }) => [
      `[${event}] ${repositoryName}, since ${when(since)} UTC`,
      `    ${text}`,
      ...(decision ? [`    See: highwater log ${decision}`] : []),
    ]),
    ...locks.map(({ repositoryName, branch, target, by, since, until, reason }) => {
      const end = until ? `until ${when(until)} UTC` : "until it is unlocked";
      return `[locked] ${repositoryName} ${branch ? `${branch} ` : ""}${target}, by ${by} at ${when(since)} UTC, ${end}: ${reason}`;
    }),
    ...allowances.map(
      ({ repositoryName, branch, writer, files, by, until, reason }) =>
        `[allowed] ${repositoryName} ${branch} ${files.join(", ")}, for ${writer} by ${by}, until ${when(until)} UTC: ${reason}`,
    ),
    ...held.items.map((it) => `[held] ${pin(it)}; ${holds(it)}`),
    ...belowFloor.items.map((it) => `[below floor] ${pin(it)}; its floor is ${it.floor}`),
    ...(warnings.isRecent ? [`[warned] ${warningHeadline(warnings)}, but the policy only warned`] : []),
  ];
  if (alerts.next || held.next || belowFloor.next) lines.push("There is more. Give --repository, or use the API.");
  return lines.length > 0 ? ["Needs attention", ...lines.map(indented)] : ["Nothing needs attention."];
}

function waitingLines(waiting: WaitingView[]): string[] {
  const lines = waiting.flatMap(({ repositoryName, branch, way, writer, due, changes }) =>
    changes.flatMap((it) => [
      `[${way}] ${repositoryName} ${branch} ${it.file}:${it.line}  ${changeText(it)}, for ${writer}, due ${when(due)} UTC`,
      ...(it.waitsFor ? [`    ${it.waitsFor}`] : []),
    ]),
  );
  return lines.length > 0 ? ["", "Waiting to land", ...lines.map(indented)] : [];
}

function repositoryLines(repositories: RepositoryView[]): string[] {
  const rows = repositories.flatMap(({ name: stored, shortName: name, host, displaced, guarded, branches }) => {
    const remark = [
      // Whoever installed it may know it by the name in its token.
      !host && stored !== name && stored,
      !guarded && "(unguarded)",
      displaced && `(another has its name: if it was deleted, run "highwater forget ${name}")`,
    ]
      .filter(Boolean)
      .join(" ");
    if (branches.length === 0) return [[name, "(none read yet)", "", "", "", "", remark]];
    return branches.map((it) => [
      name,
      it.name,
      shortId(it.tip),
      `${it.commits}`,
      `${it.pins}`,
      when(it.lastCommit),
      remark,
    ]);
  });
  return columns([["REPOSITORY", "BRANCH", "TIP", "COMMITS", "PINS", "LAST COMMIT (UTC)"], ...rows]);
}

/** Those in which it is not ok come first, and say so if it has others. */
function repositoriesText({ repositories }: WriterGroupView): string {
  const names = repositories
    .slice(0, REPOSITORIES_SHOWN)
    .map(
      ({ repositoryName, state }) =>
        repositoryName + (state === "ok" || repositories.length === 1 ? "" : ` (${state})`),
    );
  const more = repositories.length - names.length;
  return names.join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** All automation, and the people who pushed last. */
function writerLines(writers: WriterGroupView[]): string[] {
  if (writers.length === 0) return [];
  const hidden = new Set(writers.filter((it) => !it.automation && it.state === "ok").slice(PEOPLE_SHOWN));
  const rows = writers
    .filter((it) => !hidden.has(it))
    .map((it) => [
      it.label,
      it.automation ? "automation" : "person",
      it.state,
      repositoriesText(it),
      when(it.lastPush),
      `${it.accepted}`,
      `${it.refused}`,
    ]);
  return [
    "",
    ...columns([["WRITER", "KIND", "STATE", "REPOSITORIES", "LAST PUSH (UTC)", "ACCEPTED", "REFUSED"], ...rows]),
    ...(hidden.size > 0 ? [`And ${hidden.size} more. --format json lists all.`] : []),
  ];
}

export function status(options: StatusOptions): Promise<number> {
  const { format } = options;
  return withSource(options, async (source) => {
    const repositories = await repositoriesCalled(source, options.repository);
    const repository = options.repository === undefined ? undefined : repositories[0]?.name;
    const attention = await source.status(repository);
    const { items: waiting } = await collect((page) => source.waiting({ repository, ...page }));
    if (format === "json") {
      const { items: writers } = await collect((page) => source.writers({ repository, ...page }));
      printJson({ ...attention, waiting, repositories, writers });
      if (repositories.length === 0) printWarning(whyNoRepository(options));
    } else if (repositories.length === 0) printLines([whyNoRepository(options)]);
    else
      printLines([
        ...attentionLines(attention),
        ...waitingLines(waiting),
        ...warningLines(attention.warnings),
        "",
        ...repositoryLines(repositories),
        ...writerLines((await collect((page) => source.writerGroups({ repository, ...page }))).items),
      ]);
    return 0;
  });
}
