import { pino } from "pino";
import { printableJson } from "../../core/format/text.ts";
import { endEveryGit } from "../../infra/git/run.ts";
import { type ServiceOptions, startService } from "../../server/service.ts";

function untilStopped(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGINT", resolve));
}

export async function serve(options: ServiceOptions & { logLevel: string }): Promise<number> {
  const log = pino({ level: options.logLevel, hooks: { streamWrite: printableJson } });
  const service = await startService(options, log);
  log.info({ url: service.url }, "listening");
  log.info({ signal: await untilStopped() }, "stopping");
  await service.stop();
  // A job that was cut off may still have git running.
  await endEveryGit();
  log.flush();
  return process.exit(0);
}
