import { auditEntryPage, auditPage } from "./audit.ts";
import { decisionPage } from "./decision.ts";
import { decisionsPage } from "./decisions.ts";
import { imagePage } from "./image.ts";
import { imagesPage } from "./images.ts";
import { landingsPage } from "./landings.ts";
import { overviewPage } from "./overview.ts";
import type { PageContent, PageInput } from "./page.ts";
import { pinPage } from "./pin.ts";
import { pinsPage } from "./pins.ts";
import { repositoriesPage } from "./repositories.ts";
import { writersPage } from "./writers.ts";

/** Every page here requires signing in. Those with a `tab` appear in the navigation. */
export const PAGES: { path: string; tab?: string; render(input: PageInput): Promise<PageContent> }[] = [
  { path: "/", tab: "Overview", render: overviewPage },
  { path: "/decisions", tab: "Decisions", render: decisionsPage },
  { path: "/decisions/:id", render: decisionPage },
  { path: "/landings", tab: "Landings", render: landingsPage },
  { path: "/pins", tab: "Pins", render: pinsPage },
  { path: "/pins/:id", render: pinPage },
  { path: "/images", tab: "Images", render: imagesPage },
  { path: "/images/:id", render: imagePage },
  { path: "/audit", tab: "Audit", render: auditPage },
  { path: "/audit/:id", render: auditEntryPage },
  { path: "/writers", tab: "Writers", render: writersPage },
  { path: "/repositories", tab: "Repositories", render: repositoriesPage },
];
