import { z } from "zod";
import { setPushUrl } from "../landing/set-push-url.ts";
import { findRepository } from "../store/repository-store.ts";
import { listLandings, listWaiting } from "../views/landings.ts";
import { paging, repository } from "./parameters.ts";
import { ApiError, type Route, route } from "./route.ts";
import * as schemas from "./schemas.ts";

export const LANDING_ROUTES: Route[] = [
  route({
    method: "get",
    role: "viewer",
    name: "listLandings",
    path: "/landings",
    summary: "What salvage and intake landed and left out, the newest batch first",
    query: z.object({ repository, ...paging }),
    response: schemas.landings,
    answer: ({ viewer }, { query }) => listLandings(viewer, query),
  }),
  route({
    method: "get",
    role: "viewer",
    name: "listWaiting",
    path: "/waiting",
    summary: "Changes that wait to land, by the push that offered them",
    query: z.object({ repository, ...paging }),
    response: schemas.waiting,
    answer: ({ viewer }, { query }) => listWaiting(viewer, query),
  }),
  route({
    method: "put",
    role: "admin",
    name: "setPushUrl",
    path: "/push-url",
    summary: "Sets where the service pushes for one repository, or for all those of a host",
    query: z.object({}),
    body: schemas.pushUrl,
    response: schemas.pushUrl,
    async answer({ gate, token }, { body }) {
      const host =
        body.repository === undefined ? body.host : (await findRepository(gate.database, body.repository))?.host;
      const isCovered = token.repository ? token.repository === body.repository : !token.host || token.host === host;
      if (!isCovered) throw new ApiError(403, "This token is not for that repository or host.");
      await setPushUrl(gate, body);
      return body;
    },
  }),
];
