import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { afterFile } from "./process.ts";

export const OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const OCI_INDEX = "application/vnd.oci.image.index.v1+json";
export const OCI_CONFIG = "application/vnd.oci.image.config.v1+json";
export const digestOf = (text) => `sha256:${hash("sha256", text)}`;

/**
 * An OCI registry on loopback, in this process. It serves any repository that something was pushed to.
 *
 *     const registry = await TestRegistry.start();   // --allow-registry registry.host
 *     const digest = registry.push("acme/web", "1.2.0", { revision: commit });
 *     `image: ${registry.image("acme/web")}:1.2.0`
 */
export class TestRegistry {
  /** Each request, as `{method, path, query, headers, body}`. */
  requests = [];
  /** A status that every request then gets, with `failureHeaders`. */
  failure = 0;
  failureHeaders = {};
  /** Milliseconds before each reply. */
  delay = 0;
  /** Gets each entry of `requests` and the response, and gives true if it has taken the request over. */
  intercept = undefined;
  pageSize = 1000;
  /** The bearer tokens that are valid. */
  tokens = new Set();
  #repositories = new Map();
  #builds = 0;

  /** `auth` is "bearer", "basic" or "none". `login` is the USER:PASSWORD that it demands. `tls` is `{cert, key}`. */
  static async start({ auth = "bearer", login, tls } = {}) {
    const registry = new TestRegistry();
    const listener = (request, response) => registry.#receive(request, response).catch(() => response.destroy());
    const server = tls ? createTlsServer(tls, listener) : createServer(listener);
    await once(server.listen(0, "127.0.0.1"), "listening");
    const stop = () => void server.close().closeAllConnections();
    afterFile(stop);
    const { port } = server.address();
    const host = `127.0.0.1:${port}`;
    const url = `${tls ? "https" : "http"}://${host}`;
    return Object.assign(registry, { auth, login, port, host, url, realm: `${url}/token`, stop });
  }

  /** The name that manifests give the repository. */
  image(name) {
    return `${this.host}/${name}`;
  }

  /** How many requests had this method, if given, and a path that holds `part`. */
  count(method, part = "") {
    return this.requests.filter((it) => (!method || it.method === method) && it.path.includes(part)).length;
  }

  /** Publishes a new image, under a tag if one is given. Gives its digest. */
  push(name, tag, { created = new Date(), revision, labels, annotations } = {}) {
    const Labels = { "org.opencontainers.image.revision": revision, ...labels };
    const config = this.store(name, OCI_CONFIG, { created, config: { Labels }, author: `build ${this.#builds++}` });
    return this.pushManifest(name, tag, { mediaType: OCI_MANIFEST, config, layers: [], annotations });
  }

  /** `entries` are descriptors, of which `digest` and `platform` are enough. Gives the index's digest. */
  pushIndex(name, tag, entries, annotations) {
    const manifests = entries.map((entry) => ({ mediaType: OCI_MANIFEST, ...entry }));
    return this.pushManifest(name, tag, { mediaType: OCI_INDEX, manifests, annotations });
  }

  pushChart(name, tag, annotations) {
    const config = this.store(name, "application/vnd.cncf.helm.config.v1+json", { name, version: tag });
    return this.pushManifest(name, tag, { config, layers: [], annotations });
  }

  pushManifest(name, tag, manifest) {
    const { digest } = this.store(name, manifest.mediaType ?? OCI_MANIFEST, { schemaVersion: 2, ...manifest });
    if (tag) this.#repositories.get(name).tags.set(tag, digest);
    return digest;
  }

  /** Stores a JSON document, and gives its descriptor. */
  store(name, mediaType, document) {
    if (!this.#repositories.has(name)) this.#repositories.set(name, { tags: new Map(), documents: new Map() });
    const text = JSON.stringify(document);
    this.#repositories.get(name).documents.set(digestOf(text), { mediaType, text });
    return { mediaType, digest: digestOf(text), size: text.length };
  }

  /** Deletes a tag, which leaves its image, or whatever has this digest. */
  delete(name, reference) {
    const { tags, documents } = this.#repositories.get(name);
    if (!tags.delete(reference) && !documents.delete(reference)) throw new Error(`${name} has no ${reference}`);
  }

  async #receive(incoming, response) {
    const { pathname: path, searchParams: query } = new URL(incoming.url, this.url);
    const { method, headers } = incoming;
    const request = { method, path, query, headers, body: (await incoming.toArray()).join("") };
    this.requests.push(request);
    if (this.delay) await sleep(this.delay, undefined, { ref: false });
    if (await this.intercept?.(request, response)) return;
    const [status, body = "", more] = this.failure ? [this.failure, "", this.failureHeaders] : this.#answer(request);
    const usual = { "content-type": "application/json", "content-length": Buffer.byteLength(body) };
    response.writeHead(status, { ...usual, ...more }).end(body);
  }

  #answer({ path, query, headers }) {
    const hasLogin = !this.login || headers.authorization === `Basic ${Buffer.from(this.login).toString("base64")}`;
    if (path === "/token") {
      if (!hasLogin) return [401];
      const token = `t${this.requests.length}`;
      this.tokens.add(token);
      return [200, JSON.stringify({ token, expires_in: 300 })];
    }
    if (this.auth === "basic" && !hasLogin) return [401, "", { "www-authenticate": 'Basic realm="test"' }];
    if (this.auth === "bearer" && !this.tokens.has(headers.authorization?.replace("Bearer ", ""))) {
      return [401, "", { "www-authenticate": `Bearer realm="${this.realm}",service="test",scope="dummy"` }];
    }
    if (path === "/v2/") return [200, "{}"];
    const [, name, kind, reference] = /^\/v2\/(.+)\/(manifests|blobs|tags)\/([^/]+)$/.exec(path) ?? [];
    const repository = this.#repositories.get(name);
    if (!repository) return [404];
    if (kind === "tags") return this.#tagPage(name, [...repository.tags.keys()].sort(), query);
    const digest = repository.tags.get(reference) ?? reference;
    const document = repository.documents.get(digest);
    if (!document || (kind === "manifests" && !headers.accept?.includes(document.mediaType))) return [404];
    return [200, document.text, { "content-type": document.mediaType, "docker-content-digest": digest }];
  }

  #tagPage(name, all, query) {
    const size = Math.min(this.pageSize, Number(query.get("n") ?? this.pageSize));
    const rest = all.filter((tag) => tag > (query.get("last") ?? ""));
    const tags = rest.slice(0, size);
    const link = `</v2/${name}/tags/list?n=${size}&last=${tags.at(-1)}>; rel="next"`;
    return [200, JSON.stringify({ name, tags: all.length > 0 ? tags : null }), rest.length > size ? { link } : {}];
  }
}
