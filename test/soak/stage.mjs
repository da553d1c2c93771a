import { randomBytes } from "node:crypto";
import { cpSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Disk } from "./disk.mjs";
import { Host } from "./host.mjs";
import { must } from "./process.mjs";
import { Balancer } from "./proxy.mjs";
import { Replica } from "./replica.mjs";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));

/** Everything that a run starts, and its removal. */
export class Stage {
  folder = mkdtempSync(join(tmpdir(), "highwater-soak-"));
  bin = join(this.folder, "dist/cli/main.js");
  replicas = [];

  async createHost() {
    this.host = await Host.create(this.folder);
  }

  async guard({ database, replicas }) {
    // A long run must outlast a rebuild.
    for (const part of ["dist", "hooks", "package.json", "openapi.json"]) {
      cpSync(join(ROOT, part), join(this.folder, part), { recursive: true });
    }
    symlinkSync(join(ROOT, "node_modules"), join(this.folder, "node_modules"));
    const secret = ["--secret-file", join(this.folder, "secret")];
    writeFileSync(secret[1], randomBytes(32).toString("hex"), { mode: 0o600 });
    this.disk = await Disk.create(join(this.folder, "disk"));
    this.balancer = await Balancer.start(this.replicas);
    const args = [...secret, "--public-url", this.balancer.url];
    if (database === "postgres") args.push("--database", await this.startPostgres());
    for (let index = 0; index < replicas; index++) {
      this.replicas.push(new Replica(this.bin, join(this.disk.path, `replica-${index}`), args));
    }
    const highwater = (...words) => must(process.execPath, [this.bin, ...words]);
    const [hook, viewer] = await Promise.all([
      highwater("token", ...secret, "--repository", "fleet"),
      highwater("token", ...secret, "--role", "viewer"),
      ...this.replicas.map((replica) => replica.boot()),
    ]);
    this.viewer = viewer;
    await highwater("install", this.host.bare, "--url", this.balancer.url, "--token", hook);
  }

  async startPostgres() {
    // The file is plain JavaScript, but Node 20 goes by its name.
    const copy = join(this.folder, "postgres.mjs");
    cpSync(join(ROOT, "test/support/postgres.ts"), copy);
    this.postgres = await (await import(pathToFileURL(copy))).Postgres.start();
    return this.postgres.database();
  }

  async get(replica, path) {
    const options = { headers: { authorization: `Bearer ${this.viewer}` }, signal: AbortSignal.timeout(30_000) };
    const response = await fetch(`http://127.0.0.1:${replica.port}/api/v1${path}`, options);
    if (!response.ok) throw new Error(`GET ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }

  async remove() {
    this.balancer?.close();
    await Promise.all(this.replicas.map((replica) => replica.kill()));
    this.postgres?.remove();
    await this.disk?.remove();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
