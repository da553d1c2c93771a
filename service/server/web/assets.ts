import { createHash } from "node:crypto";
import { STYLE } from "./style.ts";
import { TIMELINE_STYLE } from "./timeline/style.ts";

interface Asset {
  path: string;
  type: string;
  content: string;
}

/** The path is a hash of the content, so that browsers can cache it forever. */
function asset(type: string, content: string): Asset {
  return { path: `/assets/${createHash("sha256").update(content).digest("hex").slice(0, 12)}.${type}`, type, content };
}

export const STYLESHEET = asset("css", STYLE + TIMELINE_STYLE);

export const ICON = asset(
  "svg",
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 20"><rect width="20" height="20" rx="4" fill="#1766a8"/>
<path d="M3.5 15H8v-5h4V5h4.5" fill="none" stroke="#fff" stroke-width="2"/></svg>`,
);

export const ASSETS = [STYLESHEET, ICON];
