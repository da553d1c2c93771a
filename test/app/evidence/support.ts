import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { serveGit } from "../../support/github-git.ts";
import { afterFile } from "../../support/process.ts";
import { OPERATOR, Repo } from "../../support/repo.ts";

let builds = 0;
export const tagOf = (commit) => `sha-${commit.slice(0, 8)}`;

/** Commits to the code, and gives the tags of those builds. */
export async function build(repo, count = 1) {
  const tags = [];
  while (tags.length < count) tags.push(tagOf(await repo.past(OPERATOR, { "src/main.txt": `${builds++}` })));
  return tags;
}

/** A repository of code. `publish` builds and pushes. */
export async function sourceRepo(options) {
  const source = await Repo.create(undefined, options);
  source.publish = async (count) => {
    const tags = await build(source, count);
    await source.git(["push", "-qf", "origin", "HEAD"]);
    return tags;
  };
  return source;
}

/** Serves a source over HTTP. `intercept` may answer in its place, and then gives true. */
export async function served(source) {
  const served = { requests: [] };
  const server = createServer(async (request, response) => {
    served.requests.push(request);
    if (served.intercept?.(request, response)) return;
    const { pathname, search } = new URL(request.url, served.origin);
    const path = pathname.replace(/^\/acme\/\w+\.git/, "");
    const { status, headers, body } = await serveGit(source, request, path, search.slice(1), await buffer(request));
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterFile(() => server.close().closeAllConnections());
  return Object.assign(served, { origin: `http://127.0.0.1:${server.address().port}` });
}
