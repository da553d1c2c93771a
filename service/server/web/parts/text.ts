import type { ChangeView } from "../../../app/queries/schemas/common.ts";
import { imageText, shortId, utcText, withKind } from "../../../core/format/values.ts";
import { valuesOf } from "../../../core/judge/text.ts";
import type { PinKind } from "../../../core/pins/kind.ts";
import { formatDuration } from "../../../core/policy/duration.ts";
import { type Content, type Html, html, link } from "./html.ts";

export type Tone = "bad" | "warn" | "good" | "plain";

export function badge(label: string, tone: Tone = "plain"): Html {
  return html`<span class="badge ${tone}">${label}</span>`;
}

/** Such as "2025-03-01 09:30:07", from ISO 8601. */
export function clockText(time: string): string {
  return time.slice(0, 19).replace("T", " ");
}

export function clock(time: string): Html {
  return html`<time datetime="${time}">${clockText(time)}</time>`;
}

const DAY_MS = 86_400_000;
const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

/** Such as "5m 3s ago" or "in 2h". */
function fromNow(time: string): string {
  const age = Date.now() - Date.parse(time);
  return age < 0 ? `in ${formatDuration(-age)}` : `${formatDuration(age)} ago`;
}

/** How long ago, or the time itself after a month. Where there is no pointer, the style shows the tooltip as text. */
export function ago(time: string): Html {
  if (Math.abs(Date.now() - Date.parse(time)) > 31 * DAY_MS) return clock(time);
  return html`<time datetime="${time}" title="${clockText(time)} UTC">${fromNow(time)}</time>`;
}

/** A time that people plan by, such as a hold's end: "Sat 2025-03-01 09:30 UTC", and below it how far off that is. */
export function deadline(time: string): Html {
  const date = new Date(time);
  return html`<time datetime="${time}">${WEEKDAYS[date.getUTCDay()]} ${utcText(date.getTime())}</time>
    <small>${fromNow(time)}</small>`;
}

export function commitId(id: string): Html {
  const short = shortId(id);
  return html`<code title="${id}" data-rest="${id.slice(short.length)}">${short}</code>`;
}

export function tagText(tag: string): string {
  return tag || "(no tag)";
}

export function branchText({ repositoryName, branch }: { repositoryName: string; branch: string }): string {
  return branch ? `${repositoryName} · ${branch}` : repositoryName;
}

type Change = Omit<ChangeView, "pin"> & { pin?: string };

/** A finding about a whole file has no pin, and so no tags. */
export function change(it: Change): Html {
  const { pin, pinId, kind, image, file } = it;
  const [from, to] = valuesOf(it);
  if (pin === undefined || !(image || from || to)) return html`<code>${file}</code>`;
  const name = html`<a href="${link(`/pins/${pinId}`)}">${withKind(image || file, kind)}</a>`;
  return html`${name} <code>${tagText(from)} → ${tagText(to)}</code>`;
}

export function place({ file, line }: { file: string; line: number }): string {
  return line > 0 ? `${file}:${line}` : file;
}

export function changeList(changes: Change[], limit = changes.length): Html {
  const items = changes.slice(0, limit).map((it) => html`<li>${change(it)}<small>${place(it)}</small></li>`);
  return html`<ul>${items}${changes.length > limit && html`<li class="muted">and ${changes.length - limit} more</li>`}</ul>`;
}

export function pinName(pin: { id: string; kind: PinKind; image: string; file: string; line: number }): Content {
  return html`<a href="${link(`/pins/${pin.id}`)}">${imageText(pin.image, pin.kind)}</a><small>${place(pin)}</small>`;
}
