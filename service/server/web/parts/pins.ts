import type { PinView } from "../../../app/queries/schemas/pins.ts";
import { valueText } from "../../../core/format/values.ts";
import { type ActionForms, actionBar } from "./actions.ts";
import { table } from "./blocks.ts";
import { type Content, type Html, html, link } from "./html.ts";
import { ago, badge, branchText, commitId, deadline, pinName } from "./text.ts";

export function pinBadges({ holds, belowFloor }: PinView): Html {
  return html`${holds.length > 0 && badge("hold", "warn")} ${belowFloor && badge("below floor", "bad")}`;
}

export function setBy({ changed, writer }: PinView): Html {
  return html`${ago(changed)}<small>${writer}</small>`;
}

export function compareLink({ imageId }: PinView): Content {
  return imageId && html`<a href="${link(`/images/${imageId}`)}">Compare</a>`;
}

function version(pin: PinView): Html {
  return html`<code>${valueText(pin)}</code> ${pinBadges(pin)}
    ${pin.belowFloor && html`<small>Floor: <code>${pin.floor}</code></small>`}`;
}

export function pinTable(name: string, pins: PinView[]): Html {
  return table(name, pins, {
    Pin: pinName,
    Version: version,
    Set: setBy,
    Branch: branchText,
    Elsewhere: compareLink,
  });
}

export function holdTable(pins: PinView[], forms: ActionForms): Html {
  const holds = pins.flatMap((pin) => pin.holds.map((hold) => ({ ...hold, pin })));
  return table("Active holds", holds, {
    Pin: ({ pin }) => pinName(pin),
    "Kept out": ({ value }) => html`<code>${value}</code>`,
    Reason: ({ reason, by, commit }) => html`${reason ?? "None given"}<small>${by} in ${commitId(commit)}</small>`,
    Ends: ({ until, commit, pin }) => [
      until ? deadline(until) : "No set end",
      actionBar([forms.holds(pin, { commit, pin: pin.id })]),
    ],
    Branch: ({ pin }) => branchText(pin),
  });
}
