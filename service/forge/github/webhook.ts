import { z } from "zod";
import { UserError } from "../../core/errors.ts";
import type { Jobs } from "../../infra/jobs/jobs.ts";
import type { Database } from "../../infra/store/database.ts";
import { gitHubRepoOf, notesOf, REPOSITORY_JOB, ROLLBACK_LABEL, register, type SiteNotes } from "./repo.ts";

export const SWEEP_JOB = "github-sweep";

export class MalformedDelivery extends UserError {}

const commitId = z.string().regex(/^(?:[0-9a-f]{40}|[0-9a-f]{64})$/);
const text = z.string().regex(/^[^\0]+$/);
const common = z.object({
  action: z.string().optional(),
  installation: z.object({ id: z.number().int().positive() }),
  sender: z.object({ login: text }).nullish(),
  repository: z.object({
    id: z.number().int(),
    full_name: z.string().regex(/^[\w.-]+\/[\w.-]+$/),
    clone_url: text,
    default_branch: text,
  }),
});

type Common = z.infer<typeof common>;
/** Checks a payload, and gives the step that stores its facts. */
type Reader = (body: unknown, event: Common) => (notes: SiteNotes) => Promise<void>;

function parse<T>(schema: z.ZodType<T>, body: unknown): T {
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const [issue] = error.issues;
  throw new MalformedDelivery(
    `The payload is not as GitHub sends it, at "${issue?.path.join(".")}": ${issue?.message}`,
  );
}

function reader<T>(schema: z.ZodType<T>, store: (payload: T & Common, notes: SiteNotes) => Promise<void>): Reader {
  return (body, event) => {
    const payload = { ...parse(schema, body), ...event };
    return (notes) => store(payload, notes);
  };
}

function branchOf(ref: string): string {
  return ref.replace(/^refs\/heads\//, "");
}

const rerun = (head: string, action: string | undefined, notes: SiteNotes): Promise<void> =>
  action === "rerequested" ? notes.reruns.set(head, true) : Promise.resolve();

const READERS = new Map<string, Reader>([
  [
    "push",
    reader(
      z.object({ ref: text, before: commitId, after: commitId }),
      async ({ ref, before, after, sender }, notes) => {
        if (!ref.startsWith("refs/heads/") || /^0+$/.test(after)) return;
        const key = `${branchOf(ref)} ${before.replace(/^0+$/, "")}`;
        // A repeated delivery must not move the time.
        if ((await notes.pushes.get(key))?.after === after) return;
        await notes.pushes.set(key, { after, pusher: sender?.login, time: Date.now() });
      },
    ),
  ],
  [
    "pull_request",
    reader(
      z.object({
        pull_request: z.object({
          number: z.number().int(),
          head: z.object({ sha: commitId }),
          updated_at: z.string().optional(),
        }),
        label: z.object({ name: z.string() }).nullish(),
      }),
      async ({ action, pull_request: pull, label, sender }, notes) => {
        if (!sender) return;
        const key = `${pull.number} ${pull.head.sha}`;
        const time = Date.parse(pull.updated_at ?? "") || Date.now();
        const brings = action === "opened" || (action === "reopened" && !(await notes.pushers.get(key)));
        if (brings || action === "synchronize") await notes.pushers.set(key, sender.login, time);
        if (action === "labeled" && label?.name.toLowerCase() === ROLLBACK_LABEL) {
          await notes.labellers.set(String(pull.number), sender.login, time);
        }
      },
    ),
  ],
  [
    "merge_group",
    reader(
      z.object({ merge_group: z.object({ head_sha: commitId, head_ref: text, base_ref: text }) }),
      async ({ action, merge_group: group, sender }, notes) => {
        const place = { base: branchOf(group.base_ref), ref: branchOf(group.head_ref) };
        const known = await notes.groups.get(group.head_sha);
        const news = action === "destroyed" ? ({ hasLeft: true } as const) : { pusher: sender?.login };
        await notes.groups.set(group.head_sha, { ...known, ...place, ...news });
      },
    ),
  ],
  [
    "check_run",
    reader(z.object({ check_run: z.object({ head_sha: commitId }) }), (it, notes) =>
      rerun(it.check_run.head_sha, it.action, notes),
    ),
  ],
  [
    "check_suite",
    reader(z.object({ check_suite: z.object({ head_sha: commitId }) }), (it, notes) =>
      rerun(it.check_suite.head_sha, it.action, notes),
    ),
  ],
]);

/**
 * Stores what a delivery says, and asks for the repository to be looked at. The job reads the present state from
 * GitHub, so it does not matter how often or in which order deliveries come. False for an event of no interest.
 */
export async function storeDelivery(database: Database, jobs: Jobs, event: string, body: unknown): Promise<boolean> {
  if (event === "installation" || event === "installation_repositories") {
    await jobs.add(SWEEP_JOB, "all");
    return true;
  }
  const read = READERS.get(event);
  if (!read) return false;
  const parsed = parse(common, body);
  const store = read(body, parsed);
  // Our own check runs come back as events.
  if (event.startsWith("check_") && parsed.action !== "rerequested") return false;
  const site = gitHubRepoOf(parsed.installation.id, parsed.repository);
  const name = await register(database, site);
  await store(notesOf(database, name));
  await jobs.add(REPOSITORY_JOB, name, site);
  return true;
}
