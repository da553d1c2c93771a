import type { z } from "zod";
import { caFileOf, readConfig, tokenIn } from "../../hook/config.ts";
import { type JsonRequest, sendJson } from "../../hook/curl.ts";
import type { Layout } from "../../hook/layout.ts";

/** Not through the hook, whose deadline is too short for it, and which may be of an older release. */
export async function askForTrial<Trial>(
  { configFile }: Layout,
  request: Pick<JsonRequest, "path" | "body" | "seconds">,
  schema: z.ZodType<Trial>,
): Promise<{ trial: Trial } | { trial?: undefined; cause: string; fix: string }> {
  const config = readConfig(configFile) ?? {};
  const route = { url: config.url ?? "", proxy: config.proxy, caFile: caFileOf(config, configFile) };
  const { status, json } = await sendJson(route, { ...request, method: "POST", token: tokenIn(config) });
  const trial = status === 200 ? schema.safeParse(json).data : undefined;
  if (trial) return { trial };
  const cause = json?.error ?? (status ? `The answer was HTTP ${status}.` : "There was no answer.");
  return { cause, fix: `Check that POST ${request.path} reaches the service.` };
}
