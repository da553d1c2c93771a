import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { count, ENV, within } from "./process.mjs";

const NO_ROOM = /ENOSPC|EFBIG|No space left|disk is full|disk I\/O error|File too large|exit status null/i;

/** One process of the service. */
export class Replica {
  /** Its warnings and errors, counted. */
  complaints = {};
  crashes = [];
  failedWrites = 0;

  constructor(bin, data, args) {
    Object.assign(this, { bin, data, args });
  }

  async boot() {
    const args = [this.bin, "serve", "--data", this.data, "--listen", "127.0.0.1:0", ...this.args];
    const child = spawn(process.execPath, args, { env: ENV, stdio: ["ignore", "pipe", "pipe"] });
    this.child = child;
    let stderr = "";
    child.stderr.on("data", (chunk) => {
      stderr = (stderr + chunk).slice(-2000);
    });
    child.on("exit", (status, signal) => {
      this.port = undefined;
      if (!child.killed) this.crashes.push(`crash: the service ended by itself (${status ?? signal}): ${stderr}`);
    });
    createInterface(child.stdout).on("line", (line) => line.endsWith("}") && this.hear(JSON.parse(line)));
    await within(30, () => this.port || child.exitCode !== null);
    if (!this.port) throw new Error(`the service did not start: ${stderr}`);
  }

  hear({ level, msg, url, cause, err }) {
    if (msg === "listening") this.port = Number(new URL(url).port);
    if (level < 40) return;
    const why = cause ?? err?.message ?? "";
    if (NO_ROOM.test(`${why} ${err?.stderr}`)) this.failedWrites++;
    count(this.complaints, `${msg}: ${why}`.replace(/[^\s']*\/[^\s']+\/[^\s']+|[0-9a-f]{7,}/g, "_").slice(0, 160));
  }

  /** Whether there was a process to kill. */
  async kill() {
    if (this.child?.exitCode !== null || this.child.signalCode !== null) return false;
    this.child.kill("SIGKILL");
    await once(this.child, "exit");
    return true;
  }
}
