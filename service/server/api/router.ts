import type { KeyObject } from "node:crypto";
import express, { type ErrorRequestHandler, type RequestHandler, type Response, Router } from "express";
import type { Logger } from "pino";
import type { ActionDeps } from "../../app/actions/act.ts";
import { NotAllowed, NothingToActOn } from "../../app/actions/plan.ts";
import { viewerFor } from "../../app/queries/access.ts";
import { API_ROOT } from "../../app/queries/schemas/common.ts";
import { hasRole } from "../../core/access/grant.ts";
import { UserError } from "../../core/errors.ts";
import { printableJson } from "../../core/format/text.ts";
import { authenticate, NEW_TOKEN_ADVICE, RejectedToken } from "../../infra/auth/tokens.ts";
import { BadCursor } from "../../infra/store/paging.ts";
import { bearerToken } from "../http/tokens.ts";
import { openApiDocument } from "./openapi.ts";
import { ApiError, type Caller, parseBody, parseQuery, type Route } from "./route.ts";
import { ROUTES } from "./routes.ts";

const MAX_BODY = "1mb";

export interface ApiDeps extends ActionDeps {
  secret: KeyObject;
  log: Logger;
}

function send(response: Response, status: number, value: unknown): void {
  response.status(status).set({ "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff" });
  response.type("json").end(printableJson(JSON.stringify(value)));
}

function requireRole(deps: ApiDeps, { role }: Route): RequestHandler {
  const { database, secret } = deps;
  const advice = `Mint one with "highwater token --role ${role}".`;
  return async (request, response, next) => {
    const token = await authenticate(secret, database, bearerToken(request)).catch((error) => {
      throw error instanceof RejectedToken ? new ApiError(401, error.message.replace(NEW_TOKEN_ADVICE, advice)) : error;
    });
    if (!hasRole(token, role)) {
      throw new ApiError(403, `This needs the role ${role}, and the token's is ${token.role}. ${advice}`);
    }
    response.locals.caller = { ...deps, token, viewer: await viewerFor(database, [token], role) } satisfies Caller;
    next();
  };
}

function answer(route: Route): RequestHandler {
  return async (request, response) => {
    const query = parseQuery(route.query, new URLSearchParams(/\?.*/s.exec(request.url)?.[0]));
    const body = route.body && parseBody(route.body, request.body);
    const path = request.params as Record<string, string>;
    // No id holds a NUL, and PostgreSQL fails on one.
    const isPossible = !Object.values(path).some((value) => value.includes("\0"));
    const result = isPossible ? await route.answer(response.locals.caller, { path, query, body }) : undefined;
    if (result === undefined) throw new ApiError(404, "There is none with this id, or none that this token may see.");
    send(response, 200, result);
  };
}

function asApiError(error: { status?: number }): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof BadCursor) return new ApiError(400, error.message, ["cursor"]);
  if (error instanceof NotAllowed) return new ApiError(403, error.message);
  if (error instanceof NothingToActOn) return new ApiError(404, error.message);
  if (error instanceof UserError) return new ApiError(400, error.message);
  if (error.status === 413) return new ApiError(413, `The body is over the limit of ${MAX_BODY}.`);
  if (error.status && error.status < 500) return new ApiError(400, "The request's path or JSON body is malformed.");
  return new ApiError(500, "The service failed. Its log has the cause.");
}

export function apiRouter(deps: ApiDeps): Router {
  const api = Router();
  let document: object | undefined;
  api.get("/openapi.json", (_request, response) => {
    document ??= openApiDocument();
    send(response, 200, document);
  });
  for (const [path, routes] of byPath()) {
    const served = api.route(path.replace(/\{(\w+)\}/g, ":$1"));
    for (const route of routes) {
      served[route.method](requireRole(deps, route), express.json({ limit: MAX_BODY }), answer(route));
    }
    const allowed = routes.map(({ method }) => method.toUpperCase()).join(", ");
    served.all((_request, response) => {
      send(response.set("Allow", allowed), 405, { error: `This route takes ${allowed}.` });
    });
  }
  api.use((_request, response) => send(response, 404, { error: `No such route. See ${API_ROOT}/openapi.json.` }));
  const failed: ErrorRequestHandler = (error, _request, response, _next) => {
    const { status, message, parameters } = asApiError(error);
    if (status === 500) deps.log.error({ err: error }, "a request failed");
    if (status === 401) response.set("WWW-Authenticate", "Bearer");
    send(response, status, { error: message, parameters });
  };
  return Router().use(API_ROOT, api.use(failed));
}

function byPath(): Map<string, Route[]> {
  return new Map(ROUTES.map(({ path }) => [path, ROUTES.filter((other) => other.path === path)]));
}
