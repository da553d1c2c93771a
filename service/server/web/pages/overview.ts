import { statusOf } from "../../../app/queries/alerts.ts";
import { findDecision, listDecisions } from "../../../app/queries/decisions.ts";
import { listLandings, listWaiting } from "../../../app/queries/landings.ts";
import type { StatusView } from "../../../app/queries/schemas/alerts.ts";
import type { PinView } from "../../../app/queries/schemas/pins.ts";
import type { Page, Viewer } from "../../../infra/store/paging.ts";
import { alertCard, stuckCard } from "../parts/alerts.ts";
import { empty, section } from "../parts/blocks.ts";
import { decisionTable } from "../parts/decisions.ts";
import { type Content, type Html, html, link } from "../parts/html.ts";
import { landingCard, waitingSection } from "../parts/landings.ts";
import { holdTable, pinTable } from "../parts/pins.ts";
import { allowanceCard, lockCard } from "../parts/standing.ts";
import { oldWarnings, warningSection } from "../parts/warnings.ts";
import type { PageContent, PageInput } from "./page.ts";
import { firstSteps } from "./repositories.ts";

const RECENT = 15;
const PINS_SHOWN = 8;
const LANDINGS_SHOWN = 2;
const CHANGES_SHOWN = 5;

async function stuck(status: StatusView, { viewer, forms }: PageInput): Promise<Content> {
  const items = status.alerts.items.filter(({ event }) => event === "stuck");
  const cards = items.map(async (it) =>
    stuckCard(it, it.decision ? await findDecision(viewer, it.decision) : undefined, status, forms),
  );
  return items.length > 0 && section("Stuck writers", await Promise.all(cards));
}

function otherAlerts(status: StatusView, { forms }: PageInput): Content {
  const { alerts } = status;
  const items = alerts.items.filter(({ event }) => event !== "stuck");
  const more = alerts.next && html`<p class="muted">Only the latest ${alerts.items.length} open alerts are shown.</p>`;
  return (items.length > 0 || more) && section("Open alerts", [items.map((it) => alertCard(it, status, forms)), more]);
}

function somePins(heading: string, state: string, { items }: Page<PinView>, list: (pins: PinView[]) => Html): Content {
  const more = items.length > PINS_SHOWN && html`<p><a href="${link("/pins", { state })}">See them all</a></p>`;
  return items.length > 0 && section(heading, [list(items.slice(0, PINS_SHOWN)), more]);
}

/** The sections that may need attention, the most urgent first. Each renders nothing when all is well. */
const ATTENTION: ((status: StatusView, input: PageInput) => Content | Promise<Content>)[] = [
  stuck,
  otherAlerts,
  ({ locks }, { forms }) =>
    locks.length > 0 &&
    section(
      "Locks",
      locks.map((it) => lockCard(it, forms)),
    ),
  ({ allowances }) => allowances.length > 0 && section("Allowed once", allowances.map(allowanceCard)),
  ({ held }, { forms }) => somePins("Active holds", "held", held, (it) => holdTable(it, forms)),
  ({ belowFloor }) =>
    somePins("Pins below their floor", "below-floor", belowFloor, (it) => pinTable("Below floor", it)),
  ({ warnings }) => warningSection(warnings),
];

const ALL_WELL = html`<div class="card good"><h3>Nothing needs attention</h3>
  <p class="muted">No writer is stuck, no alert is open, nothing is locked or held, and no pin is below its floor.</p></div>`;

/** Renders nothing if salvage and intake are not in use. */
async function landings(viewer: Viewer): Promise<Content> {
  const waiting = await listWaiting(viewer, { limit: PINS_SHOWN });
  const { items } = await listLandings(viewer, { limit: LANDINGS_SHOWN });
  const more = (words: string): Html => html`<p><a href="${link("/landings")}">${words}</a></p>`;
  const cards = items.map((it) => landingCard(it, CHANGES_SHOWN));
  return [
    waitingSection(waiting, waiting.next && more("See more that waits"), CHANGES_SHOWN),
    items.length > 0 && section("Recent landings", [cards, more("See all landings")]),
  ];
}

export async function overviewPage(input: PageInput): Promise<PageContent> {
  const { viewer } = input;
  const title = "Overview";
  const { items, next } = await listDecisions(viewer, { limit: RECENT });
  const status = await statusOf(viewer);
  const seesNothing = status.repositoryCount === 0;
  if (seesNothing && items.length === 0) return { title, body: html`<h1>${title}</h1>${firstSteps(viewer)}` };
  const attention = (await Promise.all(ATTENTION.map((part) => part(status, input)))).filter(Boolean);
  const recent =
    items.length > 0
      ? [decisionTable(items), next && html`<p><a href="${link("/decisions")}">See all decisions</a></p>`]
      : empty(html`No decisions yet. The next push to a guarded branch will show here. Until then,
          <a href="${link("/pins")}">the pins</a> show what history holds.`);
  const body = html`<h1>${title}</h1>${attention.length > 0 ? attention : seesNothing ? firstSteps(viewer) : ALL_WELL}${oldWarnings(status.warnings)}
    ${await landings(viewer)}${section("Recent decisions", recent)}`;
  return { title, body };
}
