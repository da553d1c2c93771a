import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { afterFile, run } from "./process.ts";
import { cart, EAST, OPERATOR, Repo } from "./repo.ts";

export const ZERO = "0".repeat(40);

export function writeScript(path, body) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

const configOf = (repo) => join(repo.bare, "hooks/highwater.conf");

export const tokenOf = (repo) => /^token='(.*)'$/m.exec(readFileSync(configOf(repo), "utf8"))[1];

/** Overrides settings of an installed hook. */
export function configure(repo, settings) {
  const lines = Object.entries(settings).map(([key, value]) => `${key}='${value}'\n`);
  writeFileSync(configOf(repo), lines.join(""), { flag: "a" });
}

/** Makes the installed hooks leave out these lines of their requests, as those of the last release do. */
export function withoutLines(repo, ...keys) {
  for (const path of ["pre-receive", "post-receive"].map((name) => join(repo.bare, "hooks", name))) {
    const skip = `field() {\n\tcase $1 in ${keys.join(" | ")}) return ;; esac\n`;
    writeFileSync(
      path,
      readFileSync(path, "utf8").replace("field() {\n", () => skip),
    );
  }
}

/** Runs the hook as git would, for updates that a well-behaved client cannot be made to send. */
export function runHook(repo, old, tip, branch = "main") {
  const input = `${old} ${tip} refs/heads/${branch}\n`;
  return run(join(repo.bare, "hooks/pre-receive"), [], { cwd: repo.bare, env: { GIT_DIR: "." }, input });
}

/** A server on loopback that stands where the service should be. Gives its URL. */
export async function standIn(handler) {
  const server = createServer((request, response) => request.resume().on("end", () => handler(response, request)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterFile(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A guarded repository in which automation took cart through these tags a week ago. */
export async function withTags(service, tags, options) {
  const repo = await Repo.create(service, options);
  for (const tag of tags) await repo.past(EAST, cart(tag));
  await repo.guard(options);
  return repo;
}

/** Commits on a new branch, and goes back to main. */
export async function sideCommit(repo, branch, files, { who = OPERATOR, from = "main", ...options } = {}) {
  await repo.git(["checkout", "-q", "-B", branch, from]);
  const id = await repo.commit(who, files, options);
  await repo.git(["checkout", "-q", "main"]);
  return id;
}

export function expectOneError({ status, stdout, stderr }, cause) {
  expect(stderr).toMatch(/^highwater: [^\n]+\n$/);
  expect(stderr).toMatch(cause);
  expect(stderr).not.toContain("HIGHWATER_DEBUG");
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
}
