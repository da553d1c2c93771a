import { auditEntrySchema } from "../../app/queries/schemas/actions.ts";
import { forgottenSchema, type KeyView, keyNamesSchema } from "../../app/queries/schemas/names.ts";
import { UserError } from "../../core/errors.ts";
import { columns } from "../../core/format/text.ts";
import { printJson, printLines } from "../../infra/terminal.ts";
import { ApiClient, type ClientOptions } from "./api-client.ts";

interface Options extends ClientOptions {
  format: "text" | "json";
}

function print({ format }: Options, json: object, lines: string[]): number {
  if (format === "json") printJson(json);
  else printLines(lines);
  return 0;
}

export async function sendForget(
  repository: string,
  options: Options & { reason?: string; purge?: boolean },
): Promise<number> {
  const body = { repository, reason: options.reason, purge: options.purge };
  const entry = await new ApiClient(options, "admin").post("/actions/forget", forgottenSchema, body);
  return print(options, entry, [entry.text, ...entry.notes]);
}

function keyLines(keys: KeyView[]): string[] {
  if (keys.length === 0) return ["No deploy key has pushed yet."];
  const rows = keys.map(({ key, name, host, repositoryName, authors }) => [
    key,
    name ?? "-",
    host ? `host ${host}` : `repository ${repositoryName}`,
    authors.join(", "),
  ]);
  return columns([["KEY", "NAME", "OF", "AUTHORS"], ...rows]);
}

export async function sendKeyName(
  key: string | undefined,
  name: string | undefined,
  options: Options & { host?: string; repository?: string; remove?: boolean },
): Promise<number> {
  const { host, repository, remove = false } = options;
  if (key === undefined) {
    if (remove || host || repository) throw new UserError('Give the key. "highwater name-key" alone lists them.');
    const { items } = await new ApiClient(options, "viewer").get("/deploy-keys", keyNamesSchema);
    return print(options, items, keyLines(items));
  }
  if ((name === undefined) !== remove) throw new UserError("Give either a name or --remove.");
  const body = { key, name: name ?? null, host, repository };
  const entry = await new ApiClient(options, "admin").post("/actions/name-key", auditEntrySchema, body);
  return print(options, entry, [entry.text]);
}
