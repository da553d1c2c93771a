import { z } from "zod";
import { RULE_IDS } from "../rules/finding.ts";
import { ALERT_EVENTS } from "../store/alert-store.ts";
import { listAlerts, statusOf } from "../views/alerts.ts";
import { findDecision, listDecisions } from "../views/decisions.ts";
import { findPin, listPins } from "../views/pins.ts";
import { listRepositories } from "../views/repositories.ts";
import { listWriters } from "../views/writers.ts";
import { LANDING_ROUTES } from "./landing-routes.ts";
import { branch, flag, limit, oneOf, paging, repository, text, time } from "./parameters.ts";
import { type Route, route } from "./route.ts";
import * as schemas from "./schemas.ts";

const READ = { method: "get", role: "viewer" } as const;

/** The router and the OpenAPI file are both made from this. After a change, run `npm run openapi`. */
export const ROUTES: Route[] = [
  route({
    ...READ,
    name: "listDecisions",
    path: "/decisions",
    summary: "Decisions, the most recently made or repeated first",
    query: z.object({
      repository,
      branch,
      verdict: oneOf(schemas.VERDICTS, "Only decisions with this verdict."),
      rule: oneOf(RULE_IDS, "Only decisions with a finding of this rule, at any level."),
      writer: text("A writer's id, or part of its label."),
      place: text("A pin's id, or part of an image's name or a file's path."),
      since: time("Only decisions made or repeated at or after this time."),
      until: time("Only decisions first made before this time."),
      ...paging,
    }),
    response: schemas.decisions,
    answer: ({ viewer }, { query }) => listDecisions(viewer, query),
  }),
  route({
    ...READ,
    name: "getDecision",
    path: "/decisions/{id}",
    summary: "One decision",
    query: z.object({}),
    response: schemas.decision,
    answer: ({ viewer }, { path: { id = "" } }) => findDecision(viewer, id),
  }),
  route({
    ...READ,
    name: "listRepositories",
    path: "/repositories",
    summary: "Repositories with their guarded branches, by name",
    query: z.object(paging),
    response: schemas.repositories,
    answer: ({ viewer }, { query }) => listRepositories(viewer, query),
  }),
  route({
    ...READ,
    name: "listPins",
    path: "/pins",
    summary: "Pins with their floors and holds, by place",
    query: z.object({
      repository,
      branch,
      place: text("Part of the image's name or the file's path."),
      state: oneOf(["held", "below-floor"], "Only pins with an active hold, or below their floor."),
      ...paging,
    }),
    response: schemas.pins,
    answer: ({ viewer }, { query }) => listPins(viewer, query),
  }),
  route({
    ...READ,
    name: "getPin",
    path: "/pins/{id}",
    summary: "One pin, with its versions and the attempts that were refused",
    query: z.object({ limit: limit("The most versions, and the most refused attempts. By default 200.") }),
    response: schemas.pinWithTimeline,
    answer: ({ gate, viewer }, { path: { id = "" }, query }) => findPin(gate, viewer, id, query.limit),
  }),
  route({
    ...READ,
    name: "listWriters",
    path: "/writers",
    summary: "Writers, the one that pushed last first",
    query: z.object({ repository, automation: flag("Only automation, or only people."), ...paging }),
    response: schemas.writers,
    answer: ({ viewer }, { query }) => listWriters(viewer, query),
  }),
  route({
    ...READ,
    name: "listAlerts",
    path: "/alerts",
    summary: "Alerts, the newest first",
    query: z.object({
      repository,
      event: oneOf(ALERT_EVENTS, "Only alerts of this kind."),
      state: oneOf(["open", "cleared"], "Only alerts that still hold, or only those that have cleared."),
      ...paging,
    }),
    response: schemas.alerts,
    answer: ({ viewer }, { query }) => listAlerts(viewer, query),
  }),
  route({
    ...READ,
    name: "getStatus",
    path: "/status",
    summary: "What needs attention now: open alerts, held pins, and pins below their floor",
    query: z.object({ repository }),
    response: schemas.status,
    answer: ({ viewer }, { query }) => statusOf(viewer, query.repository),
  }),
  ...LANDING_ROUTES,
];
