import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { freePort, scratch } from "../../support/process.ts";
import { answers, Daemon } from "./programs.ts";

const MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const CONFIG = "application/vnd.oci.image.config.v1+json";
const digestOf = (text) => `sha256:${createHash("sha256").update(text).digest("hex")}`;

export const LOGIN = { username: "gate", password: "pull-only" };
/** That password under bcrypt, the only hash that the registry takes. */
const HTPASSWD = "gate:$2y$04$HighwaterTestSaltValueJQossfBQmPs2cU1HPD9JZKpj3vg3xqK\n";

/** A real image registry on loopback, over plain HTTP. */
export class Registry {
  static programs = ["docker-registry"];

  static async start() {
    const [folder, host] = [scratch("registry"), `127.0.0.1:${await freePort()}`];
    const storage = { filesystem: { rootdirectory: folder }, delete: { enabled: true } };
    writeFileSync(join(folder, "config.yml"), stringify({ version: 0.1, storage, http: { addr: host } }));
    const daemon = new Daemon("docker-registry", ["serve", join(folder, "config.yml")]);
    await daemon.until("it listens", () => answers(`http://${host}/v2/`));
    return Object.assign(new Registry(), { host, storage });
  }

  /** Serves the same images on another port, with TLS and for `LOGIN` only. Gives `{host, daemon}`. */
  async secured({ certFile, keyFile }) {
    const [folder, host] = [scratch("registry"), `127.0.0.1:${await freePort()}`];
    writeFileSync(join(folder, "htpasswd"), HTPASSWD);
    const auth = { htpasswd: { realm: "test", path: join(folder, "htpasswd") } };
    const http = { addr: host, tls: { certificate: certFile, key: keyFile } };
    writeFileSync(join(folder, "config.yml"), stringify({ version: 0.1, storage: this.storage, auth, http }));
    const daemon = new Daemon("docker-registry", ["serve", join(folder, "config.yml")]);
    await daemon.until("it listens", () => daemon.log.includes("listening on"));
    return { host, daemon };
  }

  /** The name that manifests give the repository. */
  image(name) {
    return `${this.host}/${name}`;
  }

  async request(method, path, init) {
    const response = await fetch(new URL(path, `http://${this.host}/v2/`), { method, ...init });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response;
  }

  /** Publishes an image without layers for each tag. Each has a digest of its own, so it can be withdrawn alone. */
  async publish(name, ...tags) {
    for (const tag of tags) {
      const rootfs = { type: "layers", diff_ids: [] };
      const config = JSON.stringify({ architecture: "amd64", os: "linux", created: new Date(), rootfs, author: tag });
      const upload = (await this.request("POST", `${name}/blobs/uploads/`)).headers.get("location");
      await this.request("PUT", `${upload}&digest=${digestOf(config)}`, { body: Buffer.from(config) });
      const descriptor = { mediaType: CONFIG, size: config.length, digest: digestOf(config) };
      const body = JSON.stringify({ schemaVersion: 2, mediaType: MANIFEST, config: descriptor, layers: [] });
      await this.request("PUT", `${name}/manifests/${tag}`, { body, headers: { "content-type": MANIFEST } });
    }
  }

  async digest(name, tag) {
    const { headers } = await this.request("HEAD", `${name}/manifests/${tag}`, { headers: { accept: MANIFEST } });
    return headers.get("docker-content-digest");
  }

  async withdraw(name, tag) {
    await this.request("DELETE", `${name}/manifests/${await this.digest(name, tag)}`);
  }
}
