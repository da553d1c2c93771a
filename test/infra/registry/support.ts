import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterEach, beforeEach, expect, vi } from "vitest";
import { Registries } from "../../../service/infra/registry/registries.ts";
import { ROOT, run, scratch } from "../../support/process.ts";
import { TestRegistry } from "../../support/registry.ts";

export const WEB = "acme/web";
export const signal = new AbortController().signal;
export const ABSENT = { outcome: "absent" };
export const present = (value) => ({ outcome: "present", value });
export const unknown = (cause) => ({ outcome: "unknown", cause: expect.stringContaining(cause) });

/** A folder for DOCKER_CONFIG. */
export function dockerConfig(config, folder = scratch("docker")) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "config.json"), typeof config === "string" ? config : JSON.stringify(config));
  return folder;
}

export function signIn({ host }, login) {
  vi.stubEnv("DOCKER_CONFIG", dockerConfig({ auths: { [host]: { auth: Buffer.from(login).toString("base64") } } }));
}

// No test may use this machine's credentials.
beforeEach(() => void vi.stubEnv("DOCKER_CONFIG", dockerConfig({})).stubEnv("REGISTRY_AUTH_FILE", ""));
afterEach(() => void vi.unstubAllEnvs().useRealTimers());

/** Moves the clock that caches go by. */
export const pass = (milliseconds) => vi.setSystemTime(Date.now() + milliseconds);

/** A registry that has acme/web:1.0, and a client that may ask it. */
export async function setUp({ allowed = [], database, ...options } = {}) {
  const registry = await TestRegistry.start(options);
  const [name, digest, lookups] = [registry.image(WEB), registry.push(WEB, "1.0"), []];
  const client = new Registries({ allowed: [registry.host, ...allowed], database, onLookup: (it) => lookups.push(it) });
  return {
    ...{ registry, client, name, digest, lookups },
    ask: (reference = "1.0", more = {}) => client.digest(name, reference, { signal, ...more }),
    details: (reference = "1.0") => client.details(name, reference, { signal }),
    tags: (maxAge = 0) => client.tags(name, { signal, maxAge }),
  };
}

/** Has the registry give this reply to requests whose method and path hold `part`. */
export function answerWith(registry, part, status, headers = {}, body = "") {
  const before = registry.intercept;
  registry.intercept = (request, response) =>
    `${request.method} ${request.path}`.includes(part)
      ? response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body))
      : before?.(request, response);
}

/** Asks for a digest in a process of its own, for what Node reads only as it starts. It must exit by itself. */
export async function askInProcess(name, { allowed = [name.split("/")[0]], tag = "1.0", deadline = 60_000, env }) {
  const script = `import { Registries } from "${pathToFileURL(join(ROOT, "dist/infra/registry/registries.js"))}";
    const client = new Registries({ allowed: ${JSON.stringify(allowed)} });
    const answer = await client.digest("${name}", "${tag}", { signal: AbortSignal.timeout(${deadline}) });
    console.log(JSON.stringify(answer));
    setTimeout(() => { console.error("still running"); process.exit(1); }, 4000).unref();`;
  const { status, stdout, stderr } = await run(process.execPath, ["--input-type=module", "-e", script], {
    env: { DOCKER_CONFIG: dockerConfig({}), REGISTRY_AUTH_FILE: "", ...env },
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return JSON.parse(stdout);
}
