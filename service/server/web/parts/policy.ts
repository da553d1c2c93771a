import type { DecisionView } from "../../../app/queries/schemas/decisions.ts";
import { capitalized } from "../../../core/format/text.ts";
import { originText } from "../../../core/policy/origins.ts";
import { section, table } from "./blocks.ts";
import { type Content, html } from "./html.ts";
import { commitId } from "./text.ts";

export function policyText(versions: Pick<DecisionView, "policyVersion" | "basePolicyVersion">): Content {
  const { policyVersion, basePolicyVersion } = versions;
  const base = basePolicyVersion && html`base policy ${commitId(basePolicyVersion)}`;
  if (policyVersion === "defaults") return base ? html`The ${base}` : "The defaults";
  return html`Policy file ${commitId(policyVersion)}${base && html`<small>over the ${base}</small>`}`;
}

/** Nothing where all settings were defaults. */
export function settingsSection(settings: DecisionView["settings"]): Content {
  if (!settings?.length) return undefined;
  const rows = table("Settings", settings, {
    Setting: ({ key }) => html`<code>${key}</code>`,
    Value: ({ value }) => html`<code>${value}</code>`,
    From: (origin) => capitalized(originText(origin)),
  });
  return section("Settings", [rows, html`<p class="muted">All others were defaults.</p>`]);
}
