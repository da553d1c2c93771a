import { execFileSync } from "node:child_process";
import { type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import type { Client } from "./histories.ts";
import { env, git, type Run } from "./support.ts";

/** A push as the hook sends it. */
export interface Prepared {
  old: string;
  id: string;
  pack: Buffer;
}

export async function prepare({ client, ids }: Client): Promise<Prepared[]> {
  const pushes: Prepared[] = [];
  for (const id of ids) {
    const old = await git(client, "rev-parse", `${id}^`);
    const args = ["--git-dir", client, "pack-objects", "--revs", "--stdout", "-q", "--window=0", "--compression=0"];
    pushes.push({ old, id, pack: execFileSync("git", args, { env, input: `${id}\n^${old}\n` }) });
  }
  return pushes;
}

/** Makes a push's two requests with no git and no curl, as if the git host were another machine. Times the first. */
export async function send(url: string, token: string, gitDir: string, { old, id, pack }: Prepared): Promise<Run> {
  const post = async (lines: string[], body: Buffer = Buffer.alloc(0)): Promise<string> => {
    const common = ["head refs/heads/main", `update ${old} ${id} refs/heads/main`, `directory ${gitDir}`];
    const head = Buffer.from(["highwater 1", ...lines, ...common, "\n"].join("\n"));
    const options = { method: "POST", agent: false, headers: { authorization: `Bearer ${token}` } };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(`${url}/hook`, options, resolve)
        .on("error", reject)
        .end(Buffer.concat([head, body]));
    });
    return text(response);
  };
  const start = performance.now();
  const reply = await post(["phase pre-receive", "deadline 4000", `tip ${old} refs/heads/main`], pack);
  const ms = performance.now() - start;
  await post(["phase post-receive", `tip ${id} refs/heads/main`]);
  return { ms, status: reply.endsWith("outcome accept\n") ? 0 : 1, text: reply, mb: 0 };
}
