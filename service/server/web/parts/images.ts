import type { ImageView } from "../../../app/queries/schemas/images.ts";
import type { PinView } from "../../../app/queries/schemas/pins.ts";
import { counted } from "../../../core/format/text.ts";
import { valueText } from "../../../core/format/values.ts";
import type { Standing } from "../../../core/pin-state/drift.ts";
import { type Content, type Html, html, link, type Query } from "./html.ts";
import { pinBadges } from "./pins.ts";
import { badge, branchText, place, type Tone } from "./text.ts";

const STANDING_LOOKS: Record<Standing["standing"], [string, Tone]> = {
  highest: ["highest", "good"],
  behind: ["behind", "warn"],
  unordered: ["no order", "plain"],
};

export function standingText({ standing, behind }: Standing): Html {
  return html`${badge(...STANDING_LOOKS[standing])} ${behind !== null && html`<code class="muted">${behind}</code>`}`;
}

export function driftBadge({ placeCount, behindCount, versions }: ImageView): Html {
  if (behindCount > 0) return badge(`${behindCount} of ${counted(placeCount, "place")} behind`, "warn");
  if (versions.some(({ standing }) => standing === "unordered")) return badge(`${placeCount} places differ`);
  return placeCount > 1 ? badge(`the same in ${placeCount} places`, "good") : badge("1 place");
}

export function placeLink(pin: PinView): Html {
  const folders = place(pin).split(/(?<=\/)/);
  return html`<a href="${link(`/pins/${pin.id}`)}">${folders.map((it) => html`${it}<wbr>`)}</a>`;
}

/** A column for each version, with its first places. `scope` is the filter that they were compared under. */
export function versionColumns(image: ImageView, scope: Query): Content {
  const { id, versions, versionCount } = image;
  const more = (words: string, tag?: string): Html =>
    html`<a href="${link(`/images/${id}`, { ...scope, tag })}#places">${words}</a>`;
  const columns = versions.map((version) => {
    const { places, placeCount, standing, tag } = version;
    const items = places.map((it) => html`<li>${placeLink(it)}<small>${branchText(it)} ${pinBadges(it)}</small></li>`);
    return html`<li class="${versionCount > 1 && STANDING_LOOKS[standing][1]}">
      <code><strong>${valueText(version)}</strong></code> ${versionCount > 1 && standingText(version)}
      <ul>${items}${placeCount > places.length && html`<li>${more(`All ${placeCount} places`, tag)}</li>`}</ul>
    </li>`;
  });
  const hidden = versionCount - versions.length;
  return [
    html`<ul class="versions">${columns}</ul>`,
    hidden > 0 && html`<p>${more(`And ${counted(hidden, "more version")}`)}</p>`,
  ];
}
