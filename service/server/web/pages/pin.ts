import { z } from "zod";
import { findPin } from "../../../app/queries/pins.ts";
import { counted } from "../../../core/format/text.ts";
import { imageText, valueText } from "../../../core/format/values.ts";
import { actionBar } from "../parts/actions.ts";
import { definitionList, section } from "../parts/blocks.ts";
import { html, link } from "../parts/html.ts";
import { compareLink, holdTable } from "../parts/pins.ts";
import { lockCard } from "../parts/standing.ts";
import { ago, badge, branchText, place } from "../parts/text.ts";
import { eventsOf } from "../timeline/events.ts";
import { timelinePicture } from "../timeline/picture.ts";
import { timelineTable } from "../timeline/table.ts";
import { type PageContent, PageError, type PageInput, readQuery } from "./page.ts";

const SPANS = [20, 200, 2000];
const QUERY = { versions: z.coerce.number().int().min(1).max(2000).default(200) };

export async function pinPage({ repositories, viewer, forms, id, query }: PageInput): Promise<PageContent> {
  const { versions } = readQuery(query, QUERY);
  const pin = await findPin(repositories, viewer, id, versions);
  if (!pin) {
    const causes = "It may have been deleted or never have landed, or be in a repository that you may not see.";
    throw new PageError(404, "No such pin", causes);
  }
  const { timeline } = pin;
  const events = eventsOf(timeline);
  const total = timeline.versions.length + timeline.earlier;
  const spans = SPANS.filter((span) => Math.min(span, total) !== timeline.versions.length)
    .filter((_, index, all) => (all[index - 1] ?? 0) < total)
    .map((span) => {
      const words = span < total ? `Show the last ${span}` : "Show all";
      return html` · <a href="${link(`/pins/${pin.id}`, { versions: span })}">${words}</a>`;
    });
  const shown = `${timeline.earlier > 0 ? `The last ${timeline.versions.length} of ` : ""}${counted(total, "version change")}`;
  const title = imageText(pin.image, pin.kind);
  const body = html`<h1>${title}</h1>
    ${pin.id !== id && html`<p class="card">This pin has moved since that link was made. It is now at <code>${place(pin)}</code>.</p>`}
    ${definitionList({
      Version: html`<code>${valueText(pin)}</code> ${pin.belowFloor && badge("below floor", "bad")}
        <small>set ${ago(pin.changed)} by ${pin.writer}</small>`,
      Floor: pin.floor ? html`<code>${pin.floor}</code>` : "None",
      Place: place(pin),
      Branch: branchText(pin),
      Elsewhere: compareLink(pin),
    })}
    ${pin.locks.length > 0 ? pin.locks.map((it) => lockCard(it, forms)) : actionBar([forms.lock(pin, [pin])])}
    ${section("Timeline", [
      html`<p class="muted">${shown}${spans} · <a href="${link("/decisions", { place: pin.id })}">See its decisions</a></p>`,
      timelinePicture(events, timeline.tags),
    ])}
    ${pin.holds.length > 0 && section("Active holds", holdTable([pin], forms))}
    ${section("History", timelineTable(events))}`;
  return { title, body };
}
