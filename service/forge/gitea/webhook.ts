import { z } from "zod";
import { isRollbackLabel } from "../../app/gate/rollback-label.ts";
import { giteaRepository, giteaTime } from "../../infra/gitea/repository.ts";
import { BadWebhook, type ForgeEvent, type Webhook } from "../forge.ts";
import {
  isSignedWith,
  parsePayload,
  payloadCommit,
  payloadIn,
  payloadText,
  pushEventOf,
  pushPayload,
} from "../webhook-payload.ts";
import { type GiteaRepo, giteaRepoOf } from "./repo.ts";

/** A review may let the service's own pull request merge, and a deletion may take a base away. */
const EVENTS = ["push", "pull_request", "pull_request_approved", "delete"];

const common = z.object({ repository: giteaRepository, sender: z.object({ login: payloadText }).nullish() });
const pullPayload = z.object({
  action: z.string(),
  pull_request: z.object({
    number: z.number().int(),
    head: z.object({ sha: payloadCommit.or(z.literal("")) }),
    updated_at: giteaTime,
    labels: z.array(z.object({ name: z.string() })).nullish(),
  }),
});

function pullEventOf(payload: z.infer<typeof pullPayload>, sender: string | undefined): ForgeEvent | undefined {
  const { action, pull_request: pull } = payload;
  if (!sender || !pull.head.sha) return undefined;
  const event = { pull: pull.number, head: pull.head.sha, sender, time: pull.updated_at };
  if (action === "opened" || action === "synchronized") return { kind: "head", ...event };
  if (action === "reopened") return { kind: "reopened", ...event };
  // It does not say which label changed. The timeline tells whether it was this one.
  const isLabelled = action === "label_updated" && pull.labels?.some(isRollbackLabel);
  return isLabelled ? { kind: "relabelled", ...event } : undefined;
}

export function readGiteaWebhook(
  secret: string,
  header: (name: string) => string | undefined,
  body: Buffer,
): Webhook<GiteaRepo> | undefined {
  const own = (name: string): string | undefined => header(`x-forgejo-${name}`) ?? header(`x-gitea-${name}`);
  if (!isSignedWith(secret, body, own("signature"))) {
    throw new BadWebhook(
      401,
      "The signature is wrong. Give the webhook the secret of --gitea-webhook-secret, and the content type application/json.",
    );
  }
  const name = own("event");
  if (!name) throw new BadWebhook(400, "The X-Gitea-Event header is missing.");
  const payload = payloadIn(body);
  if (!EVENTS.includes(name)) return undefined;
  const parse = <T>(schema: z.ZodType<T>): T => parsePayload("Gitea", schema, payload);
  const { repository, sender } = parse(common);
  const repo = giteaRepoOf(repository);
  if (name === "push") return { repo, event: pushEventOf(parse(pushPayload), sender?.login) };
  return name === "pull_request" ? { repo, event: pullEventOf(parse(pullPayload), sender?.login) } : { repo };
}
