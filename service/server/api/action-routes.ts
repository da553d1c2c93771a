import { z } from "zod";
import { act, type NamedRequest } from "../../app/actions/act.ts";
import { listAudit } from "../../app/queries/actions.ts";
import {
  ACTION_REQUESTS,
  type ActionName,
  auditEntrySchema,
  auditPageSchema,
} from "../../app/queries/schemas/actions.ts";
import { holderOf } from "../../infra/auth/tokens.ts";
import { ACTION_NAMES, AUDIT_EVENTS } from "../../infra/store/audit-store.ts";
import { listing } from "./listing.ts";
import { branchParameter, enumParameter, pagingParameters, repositoryParameter, timeParameter } from "./parameters.ts";
import { type Route, route } from "./route.ts";

const SUMMARIES: Record<ActionName, string> = {
  lock: "Locks pins, so that only a declared rollback changes them",
  unlock: "Ends a lock",
  hold: "Moves the end of the holds on pins",
  unhold: "Ends the holds on pins",
  allow: "Lets the changes that a decision refused land once, within an hour, for its writer",
};

export const ACTION_ROUTES: Route[] = [
  ...ACTION_NAMES.map((name) =>
    route({
      method: "post",
      role: "operator",
      name,
      path: `/actions/${name}`,
      summary: SUMMARIES[name],
      query: z.object({}),
      body: ACTION_REQUESTS[name],
      response: auditEntrySchema,
      answer: (caller, { body }) => act(caller, holderOf(caller.token), { name, request: body } as NamedRequest),
    }),
  ),
  route({
    method: "get",
    role: "viewer",
    name: "listAudit",
    path: "/audit",
    summary: "What people did, the newest first",
    query: z.object({
      repository: repositoryParameter,
      branch: branchParameter,
      event: enumParameter(AUDIT_EVENTS, "Only entries of this kind."),
      since: timeParameter("Only entries from this time on."),
      until: timeParameter("Only entries before this time."),
      ...pagingParameters,
    }),
    response: auditPageSchema,
    answer: listing(listAudit, true),
  }),
];
