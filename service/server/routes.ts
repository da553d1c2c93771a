import express, { type ErrorRequestHandler, type Express } from "express";
import { pingDatabase } from "../infra/store/database.ts";
import { type ApiDeps, apiRouter } from "./api/router.ts";
import { type HookRouteOptions, hookRoute } from "./hook/route.ts";
import { type TrialDeps, trialRoutes } from "./hook/trial-routes.ts";
import { type MetricsOptions, metricsRoute } from "./http/metrics-route.ts";
import { limitReaders } from "./http/rate-limit.ts";
import { recordUsedTokens } from "./http/used-tokens.ts";
import { type WebhookReceiver, webhookRoute } from "./http/webhook-route.ts";
import { type WebDeps, webRoutes } from "./web/routes.ts";

type RouteDeps = HookRouteOptions & TrialDeps & MetricsOptions & ApiDeps & WebDeps & { webhooks: WebhookReceiver[] };

export function createApp(options: RouteDeps): Express {
  const { database, log } = options;
  const app = express();
  app.disable("x-powered-by");
  app.use(recordUsedTokens(options.secret, database, log));
  app.post("/hook", hookRoute(options));
  for (const receiver of options.webhooks) app.use(webhookRoute(receiver));
  app.get("/healthz", (_request, response) => void response.type("text/plain").send("ok\n"));
  app.get("/metrics", metricsRoute(options));
  app.get("/readyz", async (_request, response) => {
    if (options.drain.isStopping)
      return void response.status(503).type("text/plain").send("The service is stopping.\n");
    try {
      await pingDatabase(database);
      response.type("text/plain").send("ready\n");
    } catch (error) {
      log.error({ err: error }, "the database does not answer");
      response.status(503).type("text/plain").send("The database does not answer.\n");
    }
  });
  app.use(limitReaders(options.limit, options.secret));
  app.use(trialRoutes(options));
  app.use(apiRouter(options));
  app.use(webRoutes(options));
  app.use((_request, response) => void response.status(404).type("text/plain").send("No such route.\n"));
  const failed: ErrorRequestHandler = (error, _request, response, _next) => {
    const status = error.status >= 400 && error.status < 500 ? error.status : 500;
    if (status === 500) log.error({ err: error }, "a request failed");
    const text =
      { 413: "The request is too large.", 500: "The service failed. Its log has the cause." }[status as number] ??
      "The request is malformed.";
    response.status(status).type("text/plain").send(`${text}\n`);
  };
  app.use(failed);
  return app;
}
