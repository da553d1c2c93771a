import type { KeyObject } from "node:crypto";
import express, { type RequestHandler, Router } from "express";
import { z } from "zod";
import { PUSH_TRIAL_PATH, type PushTrials } from "../../app/autocommit/push-trial.ts";
import { EVIDENCE_TRIAL_PATH } from "../../app/evidence-trial/report.ts";
import type { EvidenceTrials } from "../../app/evidence-trial/trial.ts";
import { authenticate, RejectedToken } from "../../infra/auth/tokens.ts";
import type { Database } from "../../infra/store/database.ts";
import { repositoryOfHook } from "../../infra/store/link-store.ts";
import { findRepository } from "../../infra/store/repository-store.ts";
import { bearerToken } from "../http/tokens.ts";

export interface TrialDeps {
  database: Database;
  secret: KeyObject;
  pushTrials: PushTrials;
  evidenceTrials: EvidenceTrials;
}

const evidenceBody = z.object({ repository: z.string().regex(/^[^\0]+$/) });
const pushBody = evidenceBody.extend({ checksInHook: z.boolean().default(false) });

/** Answers with `run`'s result, but only to the hook of the repository that the body names. */
function forOwnHook<Shape extends z.ZodObject & z.ZodType<{ repository: string }>>(
  { database, secret }: TrialDeps,
  schema: Shape,
  run: (body: z.output<Shape>) => Promise<object>,
): RequestHandler {
  return async (request, response) => {
    const refuse = (status: number, error: string): void => void response.status(status).json({ error });
    const token = await authenticate(secret, database, bearerToken(request)).catch((error) =>
      error instanceof RejectedToken ? error : Promise.reject(error),
    );
    if (token instanceof RejectedToken) return refuse(401, token.message);
    if (token.role !== "hook") return refuse(403, `This needs a hook's token, and the token's role is ${token.role}.`);
    const body = schema.safeParse(request.body).data;
    if (!body) return refuse(400, `The JSON body must be {${Object.keys(schema.shape).join(", ")}}.`);
    const row = await findRepository(database, body.repository);
    const own = token.repository && (await repositoryOfHook(database, token.repository));
    const isCovered = own === undefined ? token.host === row?.host : own === body.repository;
    if (!row || !isCovered) return refuse(403, "This token is not for that repository.");
    response.json(await run(body));
  };
}

/** For `doctor`. A hook can already make the service fetch, push and ask, so its token gains nothing by these. */
export function trialRoutes(deps: TrialDeps): Router {
  const push = forOwnHook(deps, pushBody, (body) => deps.pushTrials.run(body.repository, body.checksInHook));
  const evidence = forOwnHook(deps, evidenceBody, (body) => deps.evidenceTrials.run(body.repository));
  return Router().post(PUSH_TRIAL_PATH, express.json(), push).post(EVIDENCE_TRIAL_PATH, express.json(), evidence);
}
