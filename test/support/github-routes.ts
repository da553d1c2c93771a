/**
 * The stand-in's API. Add a route here, or with `github.route(...)` in a test, under its name in GitHub's description.
 * `needs` is "app" for the App's JWT, or the permission that an installation token must have.
 * `handle({github, repo, installation, params, body})` gives `{status, body}`, `{list, wrap}` to be paged, or nothing
 * for 404. `repo` is the HostedRepo that the path names.
 */
export const ROUTES = {
  "GET /app": {
    needs: "app",
    handle: ({ github }) => ({ body: { id: github.appId, slug: github.slug, permissions: github.permissions } }),
  },
  "GET /app/installations": {
    needs: "app",
    handle: ({ github }) => ({ list: github.installations().map((id) => ({ id, suspended_at: null })) }),
  },
  "GET /repos/{owner}/{repo}/installation": {
    needs: "app",
    handle: ({ github, repo }) => ({
      body: { id: repo.installation, app_id: github.appId, permissions: github.permissions },
    }),
  },
  "POST /app/installations/{installation_id}/access_tokens": {
    needs: "app",
    handle: ({ github, installation }) =>
      github.installations().includes(installation) && { status: 201, body: github.mint(installation) },
  },
  "GET /installation/repositories": {
    needs: "metadata:read",
    handle: ({ github, installation }) => ({
      list: github.repos.filter((repo) => repo.installation === installation).map((repo) => repo.json()),
      wrap: "repositories",
    }),
  },
  "GET /repos/{owner}/{repo}": { needs: "metadata:read", handle: ({ repo }) => ({ body: repo.json() }) },
  "GET /repos/{owner}/{repo}/activity": {
    needs: "contents:read",
    handle: ({ repo, params: { ref } }) => ({
      list: repo.activity.filter((push) => !ref || [ref, `refs/heads/${ref}`].includes(push.ref)).reverse(),
      cursor: "after",
    }),
  },
  "GET /repos/{owner}/{repo}/pulls": {
    needs: "pull_requests:read",
    handle: ({ repo, params: { state = "open", base, head } }) => ({
      list: repo.pulls
        .map((pull) => pull.json())
        .filter((it) => [it.state, "all"].includes(state) && (!base || it.base.ref === base))
        .filter((it) => !head || it.head.label === head)
        .reverse(),
    }),
  },
  "POST /repos/{owner}/{repo}/pulls": {
    needs: "pull_requests:write",
    async handle({ github, repo, body: { head, base, ...text } }) {
      const branch = head.replace(/^.*:/, "");
      const isOpen = repo.pulls.some((it) => it.state === "open" && it.branch === branch && it.base === base);
      if (isOpen) return { status: 422, body: { message: `A pull request already exists for ${head}.` } };
      if (!repo.tips.has(branch) || !repo.tips.has(base)) return { status: 422, body: { message: "No such branch" } };
      return { status: 201, body: (await repo.openPull(github.bot, { branch, base, text })).json() };
    },
  },
  "GET /repos/{owner}/{repo}/pulls/{pull_number}": {
    needs: "pull_requests:read",
    handle({ repo, params }) {
      const pull = repo.pulls[params.pull_number - 1];
      return pull && { body: pull.json() };
    },
  },
  "PATCH /repos/{owner}/{repo}/pulls/{pull_number}": {
    needs: "pull_requests:write",
    async handle({ github, repo, params, body: { state, ...text } }) {
      const pull = repo.pulls[params.pull_number - 1];
      pull.text = { ...pull.text, ...text };
      if (state === "closed") await pull.close(github.bot);
      return { body: pull.json() };
    },
  },
  "PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge": {
    needs: "contents:write",
    async handle({ github, repo, params, body }) {
      const pull = repo.pulls[params.pull_number - 1];
      if (body.sha !== pull.head) return { status: 409, body: { message: "Head branch was modified." } };
      if (!repo.protection.isMet(pull)) return { status: 405, body: { message: "Repository rule violations found" } };
      return { body: { merged: true, sha: await pull.merge(github.bot, body.merge_method) } };
    },
  },
  "GET /repos/{owner}/{repo}/issues/{issue_number}/events": {
    needs: "pull_requests:read",
    handle({ repo, params }) {
      const pull = repo.pulls[params.issue_number - 1];
      return pull && { list: pull.events };
    },
  },
  "POST /repos/{owner}/{repo}/check-runs": {
    needs: "checks:write",
    async handle({ repo, body }) {
      if (!(await repo.has(body.head_sha))) return { status: 422, body: { message: "No commit found for SHA" } };
      const run = { ...body, id: repo.runs.length + 1, annotations: body.output?.annotations ?? [] };
      repo.runs.push(run);
      return { status: 201, body: run };
    },
  },
  "PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}": {
    needs: "checks:write",
    handle({ repo, params, body }) {
      const run = repo.runs[params.check_run_id - 1];
      const annotations = run?.annotations.concat(body.output?.annotations ?? []);
      return run && { body: Object.assign(run, body, { annotations }) };
    },
  },
};
