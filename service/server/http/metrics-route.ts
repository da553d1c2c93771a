import type { KeyObject } from "node:crypto";
import type { RequestHandler } from "express";
import { authenticate, RejectedToken } from "../../infra/auth/tokens.ts";
import { addGauges } from "../../infra/metrics/gauges.ts";
import type { Metrics } from "../../infra/metrics/metrics.ts";
import type { Database } from "../../infra/store/database.ts";
import { bearerToken } from "./tokens.ts";

export interface MetricsOptions {
  database: Database;
  metrics: Metrics;
  secret: KeyObject;
  privateMetrics?: boolean;
}

const ADVICE = 'Metrics need a token from "highwater token --role viewer", with no --repository or --host.\n';

export function metricsRoute({ database, metrics, secret, privateMetrics }: MetricsOptions): RequestHandler {
  const { registry } = metrics;
  addGauges(metrics, database);
  return async (request, response) => {
    if (privateMetrics) {
      const token = await authenticate(secret, database, bearerToken(request)).catch((error) => {
        if (!(error instanceof RejectedToken)) throw error;
      });
      if (!token) return void response.status(401).set("www-authenticate", "Bearer").type("text/plain").send(ADVICE);
      if (token.role === "hook" || token.repository !== undefined || token.host !== undefined) {
        return void response.status(403).type("text/plain").send(ADVICE);
      }
    }
    const text = await registry.metrics();
    response.set("content-type", registry.contentType).end(text);
  };
}
