import { type ActionName, auditEntrySchema } from "../../app/queries/schemas/actions.ts";
import { printJson, printLines } from "../../infra/terminal.ts";
import { ApiClient, type ClientOptions } from "./api-client.ts";

export interface ActOptions extends ClientOptions {
  repository?: string;
  branch?: string;
  reason: string;
  for?: string;
  format: "text" | "json";
}

/** `subject` is the target or, for `allow`, the decision. */
export async function sendAction(name: ActionName, subject: string, options: ActOptions): Promise<number> {
  const { repository, branch, reason } = options;
  const body = { [name === "allow" ? "decision" : "target"]: subject, repository, branch, reason, for: options.for };
  const entry = await new ApiClient(options, "operator").post(`/actions/${name}`, auditEntrySchema, body);
  if (options.format === "json") printJson(entry);
  else printLines([entry.text]);
  return 0;
}
