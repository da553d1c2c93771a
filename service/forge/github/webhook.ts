import { z } from "zod";
import { isRollbackLabel } from "../../app/gate/rollback-label.ts";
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
import { type GitHubRepo, gitHubRepoOf } from "./repo.ts";

const common = z.object({
  action: z.string().optional(),
  installation: z.object({ id: z.number().int().positive() }),
  sender: z.object({ login: payloadText }).nullish(),
  repository: z.object({
    id: z.number().int(),
    full_name: z.string().regex(/^[\w.-]+\/[\w.-]+$/),
    clone_url: payloadText,
    default_branch: payloadText,
  }),
});

type Common = z.infer<typeof common>;
type Reader = (body: unknown, shared: Common) => ForgeEvent | undefined;

function parse<T>(schema: z.ZodType<T>, body: unknown): T {
  return parsePayload("GitHub", schema, body);
}

function reader<T>(schema: z.ZodType<T>, read: (payload: T & Common) => ForgeEvent | undefined): Reader {
  return (body, shared) => read({ ...parse(schema, body), ...shared });
}

function branchOf(ref: string): string {
  return ref.replace(/^refs\/heads\//, "");
}

const READERS = new Map<string, Reader>([
  ["push", reader(pushPayload, (push) => pushEventOf(push, push.sender?.login))],
  [
    "pull_request",
    reader(
      z.object({
        pull_request: z.object({
          number: z.number().int(),
          head: z.object({ sha: payloadCommit }),
          updated_at: z.string().optional(),
        }),
        label: z.object({ name: z.string() }).nullish(),
      }),
      ({ action, pull_request: { number, head, updated_at = "" }, label, sender }) => {
        if (!sender) return undefined;
        const event = {
          pull: number,
          head: head.sha,
          sender: sender.login,
          time: Date.parse(updated_at) || Date.now(),
        };
        if (action === "opened" || action === "synchronize") return { kind: "head", ...event };
        if (action === "reopened") return { kind: "reopened", ...event };
        return action === "labeled" && isRollbackLabel(label) ? { kind: "labelled", ...event } : undefined;
      },
    ),
  ],
  [
    "merge_group",
    reader(
      z.object({ merge_group: z.object({ head_sha: payloadCommit, head_ref: payloadText, base_ref: payloadText }) }),
      ({ action, merge_group: { head_sha, head_ref, base_ref }, sender }) => {
        const change = action === "destroyed" ? { hasLeft: true } : { pusher: sender?.login };
        return {
          kind: "group",
          group: { head: head_sha, base: branchOf(base_ref), ref: branchOf(head_ref), ...change },
        };
      },
    ),
  ],
  [
    "check_run",
    reader(z.object({ check_run: z.object({ head_sha: payloadCommit }) }), (it) => ({
      kind: "rerun",
      head: it.check_run.head_sha,
    })),
  ],
  [
    "check_suite",
    reader(z.object({ check_suite: z.object({ head_sha: payloadCommit }) }), (it) => ({
      kind: "rerun",
      head: it.check_suite.head_sha,
    })),
  ],
]);

export function readGitHubWebhook(
  secret: string,
  header: (name: string) => string | undefined,
  body: Buffer,
): Webhook<GitHubRepo> | undefined {
  if (!isSignedWith(secret, body, header("x-hub-signature-256"), "sha256=")) {
    throw new BadWebhook(
      401,
      "The signature is wrong. Give the App and HIGHWATER_GITHUB_WEBHOOK_SECRET the same secret.",
    );
  }
  const name = header("x-github-event");
  if (!name) throw new BadWebhook(400, "The X-GitHub-Event header is missing.");
  const payload = payloadIn(body);
  if (name === "installation" || name === "installation_repositories") return {};
  const read = READERS.get(name);
  if (!read) return undefined;
  const parsed = parse(common, payload);
  const event = read(payload, parsed);
  // The App's own check runs come back as events.
  if (event?.kind === "rerun" && parsed.action !== "rerequested") return undefined;
  return { repo: gitHubRepoOf(parsed.installation.id, parsed.repository), event };
}
