import type { KeyObject } from "node:crypto";
import express, { type ErrorRequestHandler, type Request, type RequestHandler, type Response, Router } from "express";
import type { Logger } from "pino";
import type { ActionDeps } from "../../app/actions/act.ts";
import type { LinkTo } from "../../app/gate/decision-log.ts";
import { namesFor } from "../../app/queries/repository-names.ts";
import { CALLBACK_PATH, type OidcSettings } from "../../infra/auth/oidc-settings.ts";
import { ACTION_NAMES } from "../../infra/store/audit-store.ts";
import { BadCursor } from "../../infra/store/paging.ts";
import { ASSETS } from "./assets.ts";
import { actOnForm } from "./form-actions.ts";
import { type Frame, layout } from "./layout.ts";
import { PAGES } from "./pages/index.ts";
import { type PageContent, PageError } from "./pages/page.ts";
import { PROVIDER_PATH, signInPage } from "./pages/sign-in.ts";
import { html, link } from "./parts/html.ts";
import { ProviderSignIn } from "./provider-sign-in.ts";
import { accessOf } from "./reader-access.ts";
import { localPath, NotSignedIn, Sessions } from "./session.ts";

export interface WebOptions {
  /** Lets `/sign-in?token=` sign in. Only for the demo: an address ends up in logs and browser history. */
  signInByLink?: boolean;
  oidc?: OidcSettings;
}

export interface WebDeps extends WebOptions, ActionDeps {
  secret: KeyObject;
  linkTo: LinkTo;
  log: Logger;
}

const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "same-origin",
  "Cache-Control": "no-store",
};

const NO_SUCH_PAGE = new PageError(404, "No such page", "Nothing is at this address. It may be mistyped or cut short.");
const BAD_ESCAPE = new PageError(
  400,
  "Bad address",
  'A "%" in the address stands for no character. It may be cut short.',
);

type Action = (request: Request, response: Response, frame: Frame) => Promise<void> | void;

export function webRoutes(deps: WebDeps): Router {
  const { database, repositories, secret, linkTo, log, signInByLink, oidc } = deps;
  const sessions = new Sessions(secret, database, oidc?.roles ?? [], linkTo("/"));
  const provider = oidc?.issuer.host;
  const { prefix } = sessions;
  const show = (response: Response, content: PageContent, frame: Frame): void =>
    void response.type("html").send(layout(content, frame).render(prefix));

  const failure = (error: unknown, request: Request, response: Response): PageContent => {
    if (error instanceof NotSignedIn) {
      response.status(error.status).set("WWW-Authenticate", "Bearer");
      const wanted = request.method === "POST" ? request.body?.next : request.url;
      return signInPage(error.next ?? localPath(wanted), provider, error.message);
    }
    const { status, title, message } = pageErrorOf(error);
    if (status === 500) log.error({ err: error }, "a page failed");
    response.status(status);
    return {
      title,
      body: html`<h1>${title}</h1><p>${message}</p><p><a href="${link("/")}">Go to the overview</a></p>`,
    };
  };

  const handle =
    (action: Action): RequestHandler =>
    async (request, response) => {
      const frame: Frame = { path: request.path };
      response.set(HEADERS);
      try {
        if (request.method === "POST") refuseOtherSites(request);
        await action(request, response, frame);
      } catch (error) {
        show(response, failure(error, request, response), frame);
      }
    };

  const signIn = async (
    request: Request,
    response: Response,
    { token, next }: Record<string, unknown> = {},
  ): Promise<void> => {
    await sessions.startWithToken(request, response, token);
    response.redirect(303, prefix + localPath(next));
  };

  const router = Router();
  for (const { path, type, content } of ASSETS) {
    const headers = { ...HEADERS, "Cache-Control": "public, max-age=31536000, immutable" };
    router.get(path, (_request, response) => void response.set(headers).type(type).send(content));
  }
  router.get(
    "/sign-in",
    handle((request, response, frame) =>
      signInByLink && request.query.token
        ? signIn(request, response, request.query)
        : show(response, signInPage(localPath(request.query.next), provider), frame),
    ),
  );
  router.post(
    "/sign-in",
    express.urlencoded({ limit: "32kb" }),
    handle((request, response) => signIn(request, response, request.body)),
  );
  if (oidc) {
    const flow = new ProviderSignIn(oidc, sessions, secret, log);
    router.get(PROVIDER_PATH, handle(flow.begin.bind(flow)));
    router.get(CALLBACK_PATH, handle(flow.finish.bind(flow)));
  }
  router.post(
    "/sign-out",
    handle(async (request, response) => {
      await sessions.end(request, response);
      response.redirect(303, `${prefix}/sign-in`);
    }),
  );
  for (const name of ACTION_NAMES) {
    const action: Action = async (request, response, frame) => {
      frame.reader = await sessions.readerOf(request);
      response.redirect(303, `${prefix}/audit/${await actOnForm(deps, frame.reader, name, request.body)}`);
    };
    router.post(`/actions/${name}`, express.urlencoded({ limit: "32kb" }), handle(action));
  }
  for (const { path, render } of PAGES) {
    const page: Action = async (request, response, frame) => {
      frame.reader = await sessions.readerOf(request);
      const id = String(request.params.id ?? "");
      if (/\p{Cc}/u.test(id)) throw new PageError(404, "No such page", "The address holds a control character.");
      const { viewer, forms, notice } = await accessOf(database, secret, frame.reader);
      const names = await namesFor(viewer);
      frame.grants = frame.reader.grants.map((grant) => names.showGrant(grant));
      const { title, body } = await render({ repositories, viewer, forms, id, query: request.query });
      show(response, { title, body: [notice, body] }, frame);
    };
    router.get(path, handle(page));
  }

  /** Only a browser gets a page. It keeps its tabs if it is signed in, and is not asked to sign in for nothing. */
  const deadEnd = (problem: PageError): RequestHandler => {
    const page = handle(async (request, _response, frame) => {
      frame.reader = await sessions.readerOf(request).catch(() => undefined);
      throw problem;
    });
    return (request, response, next) => {
      response.vary("Accept");
      return request.accepts(["text", "html"]) === "html" ? page(request, response, next) : next();
    };
  };
  const undecodable: ErrorRequestHandler = (error, request, response, next) =>
    error instanceof URIError ? deadEnd(BAD_ESCAPE)(request, response, () => next(error)) : next(error);

  const site = Router();
  // Some proxies take the prefix off, and some pass it on.
  if (prefix) site.use(prefix.replace(/[^\w/%.-]/g, "\\$&"), router);
  return site.use(router, deadEnd(NO_SUCH_PAGE), undecodable);
}

function refuseOtherSites(request: Request): void {
  if (["cross-site", "same-site"].includes(request.get("Sec-Fetch-Site") ?? "")) {
    throw new PageError(403, "Not from here", "Another site sent this form. Use the one on this site.");
  }
}

function pageErrorOf(error: unknown): PageError {
  if (error instanceof PageError) return error;
  if (error instanceof BadCursor) return new PageError(400, "Bad address", error.message);
  return new PageError(500, "The page failed", "The service could not make this page. Its log has the cause.");
}
