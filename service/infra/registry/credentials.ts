import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { codeOf } from "../../core/errors.ts";
import { askHelper, type RegistryLogin } from "./credential-helper.ts";
import { jsonOfBody } from "./exchange.ts";
import { RegistryFailure } from "./failure.ts";
import { canonicalHost, type RegistryImage } from "./names.ts";

const HUB_SERVER = "https://index.docker.io/v1/";
const TEXT = z.string().nullish();
const ENTRY = z.object({ auth: TEXT, username: TEXT, password: TEXT, identitytoken: TEXT });
const CONFIG = z.object({
  auths: z.record(z.string(), ENTRY).nullish(),
  credHelpers: z.record(z.string(), z.string()).nullish(),
  credsStore: TEXT,
});

/** Pushers see `shown`, so it is not the path itself. */
function configFiles({ REGISTRY_AUTH_FILE, DOCKER_CONFIG }: NodeJS.ProcessEnv): { path: string; shown: string }[] {
  const docker = DOCKER_CONFIG
    ? { path: join(DOCKER_CONFIG, "config.json"), shown: "$DOCKER_CONFIG/config.json" }
    : { path: join(homedir(), ".docker", "config.json"), shown: "~/.docker/config.json" };
  return REGISTRY_AUTH_FILE ? [{ path: REGISTRY_AUTH_FILE, shown: "$REGISTRY_AUTH_FILE" }, docker] : [docker];
}

/** Reads the files anew each time, since cloud passwords are replaced within hours. */
export async function findLogin(image: RegistryImage, signal: AbortSignal): Promise<RegistryLogin | undefined> {
  for (const { path, shown } of configFiles(process.env)) {
    const { auths, credHelpers, credsStore } = await readConfig(path, shown);
    const helper = entryFor(credHelpers, image) ?? credsStore;
    const server = image.host === "docker.io" ? HUB_SERVER : image.address;
    const login = (helper && (await askHelper(helper, server, signal))) || loginOf(entryFor(auths, image), shown);
    if (login) return login;
  }
  return undefined;
}

async function readConfig(path: string, shown: string): Promise<z.infer<typeof CONFIG>> {
  const text = await readFile(path, "utf8").catch((error) => {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return "";
    throw new RegistryFailure(`${shown} cannot be read; check that it is a file, and its permissions`);
  });
  // Trimming also drops a byte order mark.
  const { data } = CONFIG.safeParse(jsonOfBody(text.trim() || "{}"));
  if (!data) throw new RegistryFailure(`${shown} is not valid JSON in Docker's format`);
  return data;
}

/** A key is a host, a URL, or as Podman writes it, a host and a namespace. The most exact one wins. */
function entryFor<T>(
  entries: Record<string, T> | null | undefined,
  { host, repository }: RegistryImage,
): T | undefined {
  const matches = Object.entries(entries ?? {}).flatMap(([key, entry]) => {
    const [, scheme, keyHost = "", path = ""] = /^(https?:\/\/)?([^/]*)\/?(.*?)\/?$/.exec(key) ?? [];
    const namespace = scheme || /^v[12]$/.test(path) ? "" : path;
    const isMatch = canonicalHost(keyHost) === host && (!namespace || `${repository}/`.startsWith(`${namespace}/`));
    return isMatch ? [{ entry, rank: scheme ? -1 : namespace.length }] : [];
  });
  return matches.sort((a, b) => b.rank - a.rank)[0]?.entry;
}

function loginOf(entry: z.infer<typeof ENTRY> | undefined, shown: string): RegistryLogin | undefined {
  const { auth, username, password, identitytoken } = entry ?? {};
  if (identitytoken) return { identityToken: identitytoken };
  if (!auth) return username && password ? { username, password } : undefined;
  const [, user, secret] = /^([^:]*):(.*?)[\r\n]*$/s.exec(Buffer.from(auth, "base64").toString()) ?? [];
  if (user !== undefined && secret !== undefined) return { username: user, password: secret };
  throw new RegistryFailure(`${shown} has an "auth" that is not USER:PASSWORD in base64`);
}
