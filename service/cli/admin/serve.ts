import { pino } from "pino";
import { printableJson } from "../../core/format/text.ts";
import { type OidcOptions, readOidcSettings } from "../../infra/auth/oidc-settings.ts";
import { endEveryGit } from "../../infra/git/run.ts";
import { type ServiceOptions, startService } from "../../server/service.ts";

function untilStopped(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGINT", resolve));
}

export async function serve(options: ServiceOptions & OidcOptions & { logLevel: string }): Promise<number> {
  const log = pino({ level: options.logLevel, hooks: { streamWrite: printableJson } });
  const oidc = readOidcSettings(options);
  const service = await startService({ ...options, oidc }, log);
  if (oidc) log.info({ issuer: oidc.issuer.href, redirectUri: oidc.redirectUri }, "sign-in is on");
  log.info({ url: service.url }, "listening");
  log.info({ signal: await untilStopped() }, "stopping");
  await service.stop();
  // A job that was cut off may still have git running.
  await endEveryGit();
  log.flush();
  return process.exit(0);
}
