import { z } from "zod";
import { listAlerts, statusOf } from "../../app/queries/alerts.ts";
import { findDecision, listDecisions } from "../../app/queries/decisions.ts";
import { findPin, listPins } from "../../app/queries/pins.ts";
import { listRepositories } from "../../app/queries/repositories.ts";
import { alertPageSchema, statusSchema } from "../../app/queries/schemas/alerts.ts";
import { decisionPageSchema, decisionSchema, VERDICT_FILTERS } from "../../app/queries/schemas/decisions.ts";
import { pinPageSchema, pinWithTimelineSchema } from "../../app/queries/schemas/pins.ts";
import { repositoryPageSchema } from "../../app/queries/schemas/repositories.ts";
import { writerPageSchema } from "../../app/queries/schemas/writers.ts";
import { listWriters } from "../../app/queries/writers.ts";
import { PIN_KINDS } from "../../core/pins/kind.ts";
import { RULE_IDS } from "../../core/rules/index.ts";
import { NOTIFIED_EVENTS } from "../../infra/store/alert-store.ts";
import { ACTION_ROUTES } from "./action-routes.ts";
import { IMAGE_ROUTES } from "./image-routes.ts";
import { AUTOCOMMIT_ROUTES } from "./landing-routes.ts";
import { listing } from "./listing.ts";
import { NAME_ROUTES } from "./name-routes.ts";
import {
  branchParameter,
  enumParameter,
  flagParameter,
  limitParameter,
  pagingParameters,
  placeParameter,
  repositoryParameter,
  timeParameter,
  writerParameter,
} from "./parameters.ts";
import { type Route, route } from "./route.ts";

const READ = { method: "get", role: "viewer" } as const;

/** The router and the OpenAPI file are both made from this. After a change, run `npm run openapi`. */
export const ROUTES: Route[] = [
  route({
    ...READ,
    name: "listDecisions",
    path: "/decisions",
    summary: "Decisions, the most recently made or repeated first",
    query: z.object({
      repository: repositoryParameter,
      branch: branchParameter,
      verdict: enumParameter(VERDICT_FILTERS, "Only decisions with this verdict. `warn`: accepted with a warning."),
      rule: enumParameter(RULE_IDS, "Only decisions with a finding of this rule, at any level."),
      writer: writerParameter,
      place: placeParameter,
      since: timeParameter("Only decisions made or repeated at or after this time."),
      until: timeParameter("Only decisions first made before this time."),
      ...pagingParameters,
    }),
    response: decisionPageSchema,
    answer: listing(listDecisions),
  }),
  route({
    ...READ,
    name: "getDecision",
    path: "/decisions/{id}",
    summary: "One decision",
    query: z.object({}),
    response: decisionSchema,
    answer: ({ viewer }, { path: { id = "" } }) => findDecision(viewer, id),
  }),
  route({
    ...READ,
    name: "listRepositories",
    path: "/repositories",
    summary: "Repositories with their guarded branches, by name",
    query: z.object(pagingParameters),
    response: repositoryPageSchema,
    answer: ({ viewer }, { query }) => listRepositories(viewer, query),
  }),
  route({
    ...READ,
    name: "listPins",
    path: "/pins",
    summary: "Pins with their floors and holds, by place",
    query: z.object({
      repository: repositoryParameter,
      branch: branchParameter,
      place: placeParameter,
      kind: enumParameter(PIN_KINDS, "Only pins of this kind."),
      state: enumParameter(["held", "below-floor"], "Only pins with an active hold, or below their floor."),
      ...pagingParameters,
    }),
    response: pinPageSchema,
    answer: listing(listPins),
  }),
  route({
    ...READ,
    name: "getPin",
    path: "/pins/{id}",
    summary: "One pin, with its versions and the attempts that were refused",
    query: z.object({ limit: limitParameter("The most versions, and the most refused attempts. By default 200.") }),
    response: pinWithTimelineSchema,
    answer: ({ repositories, viewer }, { path: { id = "" }, query }) => findPin(repositories, viewer, id, query.limit),
  }),
  route({
    ...READ,
    name: "listWriters",
    path: "/writers",
    summary: "Writers, the one that pushed last first",
    query: z.object({
      repository: repositoryParameter,
      writer: writerParameter,
      automation: flagParameter("Only automation, or only people."),
      ...pagingParameters,
    }),
    response: writerPageSchema,
    answer: listing(listWriters),
  }),
  route({
    ...READ,
    name: "listAlerts",
    path: "/alerts",
    summary: "Alerts, the newest first",
    query: z.object({
      repository: repositoryParameter,
      event: enumParameter(NOTIFIED_EVENTS, "Only alerts of this kind."),
      state: enumParameter(["open", "cleared"], "Only alerts that still hold, or only those that have cleared."),
      ...pagingParameters,
    }),
    response: alertPageSchema,
    answer: listing(listAlerts),
  }),
  route({
    ...READ,
    name: "getStatus",
    path: "/status",
    summary:
      "What needs attention now: open alerts, locks, allowances, held pins, pins below their floor, and warnings",
    query: z.object({ repository: repositoryParameter }),
    response: statusSchema,
    answer: listing((viewer, { repository }) => statusOf(viewer, repository)),
  }),
  ...IMAGE_ROUTES,
  ...AUTOCOMMIT_ROUTES,
  ...ACTION_ROUTES,
  ...NAME_ROUTES,
];
