import type { WarningsView } from "../../../app/queries/schemas/warnings.ts";
import { counted } from "../../../core/format/text.ts";
import { section, table } from "./blocks.ts";
import { decisionTable } from "./decisions.ts";
import { type Content, type Html, html, link, type Query } from "./html.ts";
import { ago, badge, clock } from "./text.ts";

const WRITERS_SHOWN = 8;

function warned(words: Content, query: Query = {}): Html {
  return html`<a href="${link("/decisions", { verdict: "warn", ...query })}">${words}</a>`;
}

function headline({ pushes, since }: WarningsView): Html {
  return html`${counted(pushes, "push", "pushes")} would have been refused since ${since && clock(since)}`;
}

/** What a trial in warn mode has shown, while it needs attention. */
export function warningSection(warnings: WarningsView): Content {
  const { isRecent, byRule, writers, byWriter, latest } = warnings;
  if (!isRecent) return undefined;
  const rules = byRule.map(({ rule, pushes }) => html`${warned(rule, { rule })} ${pushes.toLocaleString("en")} · `);
  const shown = byWriter.slice(0, WRITERS_SHOWN);
  const list = table("Writers that would have been refused", shown, {
    Writer: ({ writer, writerId, repository }) => warned(writer, { repository, writer: writerId }),
    Pushes: ({ pushes }) => pushes.toLocaleString("en"),
    Rules: (it) => it.rules.map((rule) => html`${badge(rule, "warn")} `),
    Last: ({ lastTime }) => ago(lastTime),
    Repository: ({ repositoryName }) => repositoryName,
  });
  return section("Would have been refused", [
    html`<div class="card warn"><h3><span>${headline(warnings)}</span></h3>
      <p>The policy only warned, so they were accepted.</p><p>${rules}${warned("See all warnings")}</p></div>`,
    list,
    writers > shown.length && html`<p class="muted">And ${counted(writers - shown.length, "more writer")}.</p>`,
    html`<p class="muted">The latest of them:</p>`,
    decisionTable(latest, "Latest pushes that would have been refused"),
  ]);
}

/** What is left of a trial once it is a week old. */
export function oldWarnings(warnings: WarningsView): Content {
  if (warnings.isRecent || warnings.pushes === 0) return undefined;
  return html`<p class="muted">${headline(warnings)}, none in the last week. ${warned("See all warnings")}</p>`;
}
