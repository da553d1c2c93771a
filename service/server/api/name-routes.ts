import { z } from "zod";
import { forget } from "../../app/actions/forget.ts";
import { nameKey } from "../../app/actions/name-key.ts";
import { listDeployKeys } from "../../app/queries/deploy-keys.ts";
import { auditEntrySchema } from "../../app/queries/schemas/actions.ts";
import {
  forgetRequestSchema,
  forgottenSchema,
  keyNameRequestSchema,
  keyNamesSchema,
} from "../../app/queries/schemas/names.ts";
import { writerGroupPageSchema } from "../../app/queries/schemas/writers.ts";
import { listWriterGroups } from "../../app/queries/writer-groups.ts";
import { holderOf } from "../../infra/auth/tokens.ts";
import { listing } from "./listing.ts";
import { pagingParameters, repositoryParameter, writerParameter } from "./parameters.ts";
import { type Route, route } from "./route.ts";

export const NAME_ROUTES: Route[] = [
  route({
    method: "post",
    role: "admin",
    name: "forget",
    path: "/actions/forget",
    summary: "Retires a repository: clears its alerts, takes it off the lists and frees its name",
    query: z.object({}),
    body: forgetRequestSchema,
    response: forgottenSchema,
    answer: (caller, { body }) => forget(caller, holderOf(caller.token), body),
  }),
  route({
    method: "get",
    role: "viewer",
    name: "listWriterGroups",
    path: "/writer-groups",
    summary: "Each writer once, over its repositories, emails and those who merged for it; the worst state first",
    query: z.object({ repository: repositoryParameter, writer: writerParameter, ...pagingParameters }),
    response: writerGroupPageSchema,
    answer: listing(listWriterGroups),
  }),
  route({
    method: "get",
    role: "viewer",
    name: "listDeployKeys",
    path: "/deploy-keys",
    summary: "The deploy keys that have pushed or have a name",
    query: z.object({}),
    response: keyNamesSchema,
    answer: async ({ viewer }) => ({ items: await listDeployKeys(viewer) }),
  }),
  route({
    method: "post",
    role: "admin",
    name: "nameKey",
    path: "/actions/name-key",
    summary: "Gives a deploy key a name to be shown and searched by, or takes it away",
    query: z.object({}),
    body: keyNameRequestSchema,
    response: auditEntrySchema,
    answer: ({ database, token }, { body }) => nameKey(database, holderOf(token), body),
  }),
];
