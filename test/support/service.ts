import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { afterFile, BIN, baseEnv, eventually, highwater, scratch } from "./process.ts";

/** The real service, as a process of its own on loopback. */
export class Service {
  log = "";
  port = 0;

  static async start({ args = [], env = {}, data = join(scratch("service"), "data") } = {}) {
    const service = Object.assign(new Service(), { args, env, data });
    afterFile(() => service.kill());
    await service.boot();
    return service;
  }

  /** Starts it again on the same port. */
  async boot() {
    const args = [BIN, "serve", "--data", this.data, "--listen", `127.0.0.1:${this.port}`, ...this.args];
    const start = this.log.length;
    this.child = spawn(process.execPath, args, { env: { ...baseEnv, ...this.env } });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.on("data", (chunk) => {
        this.log += chunk;
      });
    }
    this.url = await eventually("the service listens", () => {
      if (this.child.exitCode !== null) throw new Error(`the service exited: ${this.log.slice(start)}`);
      return /"url":"([^"]+)","msg":"listening"/.exec(this.log.slice(start))?.[1];
    });
    this.port = Number(new URL(this.url).port);
  }

  async kill(signal = "SIGKILL") {
    if (this.child.exitCode !== null || this.child.signalCode !== null) return;
    this.child.kill(signal);
    await once(this.child, "exit");
  }

  async token(...args) {
    const { status, stdout, text } = await highwater(["token", "--data", this.data, ...args]);
    if (status !== 0) throw new Error(text);
    return stdout.trim();
  }
}
