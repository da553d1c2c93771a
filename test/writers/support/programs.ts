import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { afterFile, eventually, run, scratch } from "../../support/process.ts";
import { findTool, tool } from "../../support/tools.ts";

/** Fails the file before anything starts, and names every program that is missing. */
export function needs(...names) {
  const missing = names.filter((name) => !findTool(name));
  if (missing.length > 0)
    throw new Error(`Not on the PATH: ${missing.join(", ")}. See docs/internals/contributing.md.`);
}

/** Without the user's home and variables, a program finds no cluster, cloud account or proxy of theirs. */
export const isolatedEnv = (env) => ({ PATH: process.env.PATH, HOME: scratch("home"), ...env });

/** Runs a program to its end, and gives its output. Throws if it fails. */
export async function output(name, args, { env, ...options } = {}) {
  const { status, stdout, text } = await run(tool(name), args, { ...options, env: isolatedEnv(env), bareEnv: true });
  if (status !== 0) throw new Error(`${name} ${args.join(" ")}: ${text}`);
  return stdout.trim();
}

/** Like `eventually`, but seldom enough to leave the cores to the programs that it waits for. */
export const patiently = (what, test, seconds = 180) =>
  eventually(what, async () => (await test()) || sleep(500), seconds);

/** A program that runs until it is stopped, or the file's tests are done. */
export class Daemon {
  log = "";

  constructor(name, args, { env, ...options } = {}) {
    this.name = name;
    this.child = spawn(tool(name), args, { ...options, env: isolatedEnv(env) });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.on("data", (chunk) => {
        this.log += chunk;
      });
    }
    afterFile(() => this.stop());
  }

  /** Polls until `test` gives something truthy. A failure shows the end of the log. */
  async until(what, test, seconds = 180) {
    const whileRunning = () => {
      if (this.child.exitCode !== null) throw new Error(`exited before ${what}`);
      return test();
    };
    return patiently(what, whileRunning, seconds).catch((error) => {
      throw new Error(`${this.name}: ${error.message}\n${this.log.slice(-3000)}`);
    });
  }

  async stop() {
    if (this.child.kill("SIGKILL")) await once(this.child, "exit");
  }
}

export const answers = async (url) => (await fetch(url).catch(() => undefined))?.ok;
