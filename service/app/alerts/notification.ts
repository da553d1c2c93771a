import { printable } from "../../core/format/text.ts";
import { withKeyNames } from "../../core/names/key-names.ts";
import type { Alert } from "../../infra/store/alert-store.ts";
import type { LinkTo } from "../gate/decision-log.ts";
import { alertView } from "../queries/alerts.ts";
import type { Names } from "../queries/repository-names.ts";
import type { AlertView } from "../queries/schemas/alerts.ts";

/** The JSON form is public: add fields, but change none. */
export interface Notification extends Omit<AlertView, "event"> {
  event: Alert["event"] | `${Alert["event"]}-cleared`;
  /** The alert's id, which is the same when it is raised and when it is cleared. */
  alert: string;
  /** The alert's plain text, not escaped for chat. */
  message: string;
  link: string | null;
  /** Asks Slack to make no links of its own. */
  parse: "none";
}

/** Mattermost may split a post from 4,000 characters on, which would break the code block. */
const MAX_CHAT_LENGTH = 3000;
const LOOK_ALIKES: Record<string, string> = { "<": "‹", ">": "›", "`": "ʼ" };

/**
 * Slack and Mattermost escape text differently, but both show a code block as it is. Characters that either still
 * interprets there are swapped for look-alikes, or followed by a zero-width space.
 */
export function chatText(text: string): string {
  const safe = printable(text)
    .replaceAll(" -> ", " → ")
    .replace(/[<>`]/g, (character) => LOOK_ALIKES[character] ?? "")
    .replace(/@|&(?=[\w#])|:(?=\/\/)|(?<=www)\.|\](?=\()/gi, "$&\u200b");
  const characters = Array.from(safe);
  const shown = characters.length > MAX_CHAT_LENGTH ? `${characters.slice(0, MAX_CHAT_LENGTH).join("")}...` : safe;
  return `\`\`\`\n${shown}\n\`\`\``;
}

export function notificationOf(alert: Alert, isClear: boolean, linkTo: LinkTo, names: Names): Notification {
  const view = alertView(isClear ? alert : { ...alert, cleared: undefined }, names);
  const told = (text: string): string => withKeyNames(text, names.keysOf(alert.repository));
  const event = isClear ? (`${alert.event}-cleared` as const) : alert.event;
  const message = told((isClear && alert.clearedText) || alert.text);
  const link = linkTo(view.decision ? `/decisions/${view.decision}` : "/") ?? null;
  const lines = [`Highwater: ${event}`, chatText(`${view.repositoryName}: ${message}`), ...(link ? [link] : [])];
  const id = isClear ? `${alert.id}-cleared` : alert.id;
  const writer = isClear && alert.details.endedBy ? told(alert.details.endedBy) : view.writer;
  return { ...view, id, writer, event, text: lines.join("\n"), alert: alert.id, message, link, parse: "none" };
}
