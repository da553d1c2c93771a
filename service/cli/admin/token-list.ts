import { namesFor } from "../../app/queries/repository-names.ts";
import { scopeText } from "../../core/access/grant.ts";
import { UserError } from "../../core/errors.ts";
import { columns } from "../../core/format/text.ts";
import { isoTime, minuteText } from "../../core/format/values.ts";
import type { DatabaseOptions } from "../../infra/store/database.ts";
import { selectTokens } from "../../infra/store/token-store.ts";
import { printJson, printLines } from "../../infra/terminal.ts";
import { namesDatabase, withUpgradedDatabase } from "./token-audit.ts";

type Listed = Awaited<ReturnType<typeof selectTokens>>[number];

const HEADINGS = ["ID", "USER", "ROLE", "SCOPE", "MADE (UTC)", "EXPIRES (UTC)", "REVOKED (UTC)"];

function asJson({ id, user, role, repository, isGlob, host, made, expires, revoked }: Listed): object {
  const time = (value: number | undefined): string | null => (value === undefined ? null : isoTime(value));
  const named = repository ?? null;
  const scope = { repository: isGlob ? null : named, glob: isGlob ? named : null, host: host ?? null };
  return { id, user: user ?? null, role, scope, made: time(made), expires: time(expires), revoked: time(revoked) };
}

function asRow(token: Listed): string[] {
  const { id, user = "-", role, made, expires, revoked } = token;
  const end = expires === undefined ? "never" : minuteText(expires) + (expires <= Date.now() ? " (expired)" : "");
  return [id, user, role, scopeText(token), minuteText(made), end, revoked === undefined ? "-" : minuteText(revoked)];
}

export async function listTokens(options: DatabaseOptions & { format: "text" | "json" }): Promise<number> {
  if (!namesDatabase(options)) {
    throw new UserError(
      "Found no database to read the list from. Give the service's --data folder, or its --database.",
    );
  }
  const { tokens, names } = await withUpgradedDatabase(options, async (database) => ({
    tokens: await selectTokens(database),
    names: await namesFor({ database, scope: {} }),
  }));
  if (options.format === "json") printJson(tokens.map(asJson));
  else if (tokens.length > 0) printLines(columns([HEADINGS, ...tokens.map((it) => asRow(names.showGrant(it)))]));
  else printLines(["No token is on the list. One that was minted without this database shows once it is used."]);
  return 0;
}
