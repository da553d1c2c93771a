import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, run, scratch } from "../support/process.ts";
import { cart, EAST, Repo } from "../support/repo.ts";
import { Service } from "../support/service.ts";

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("on SIGTERM a push of several requests gets its verdict, and nothing is left running", async () => {
  // A git that notes its process id, and is slow to start while the file "hold" exists.
  const bin = scratch("bin");
  const [pids, hold, held] = ["pids", "hold", "held"].map((name) => join(bin, name));
  const git = (await run("sh", ["-c", "command -v git"])).stdout.trim();
  const script = `echo $$ >>"${pids}"\nwhile [ -e "${hold}" ]; do : >"${held}"; sleep 0.05; done\nexec "${git}" "$@"`;
  writeFileSync(join(bin, "git"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const service = await Service.start({ env: { PATH: `${bin}:${process.env.PATH}` } });
  const repo = await Repo.guarded(service, cart("1.0.0"));
  await service.kill("SIGTERM");
  // With no mirror, the service must ask the hook for more.
  rmSync(join(service.data, "mirrors"), { recursive: true });
  await service.boot();

  writeFileSync(hold, "");
  await repo.commit(EAST, cart("0.9.0"));
  const push = repo.push(EAST);
  await eventually("the push is under way", () => existsSync(held));
  const exit = once(service.child, "exit");
  service.child.kill("SIGTERM");
  await eventually("it is not ready", async () => (await fetch(`${service.url}/readyz`)).status === 503);
  expect((await fetch(`${service.url}/healthz`)).status).toBe(200);
  rmSync(hold);

  expect((await push).text).toContain("[downgrade]");
  expect(await exit).toEqual([0, null]);
  expect(readFileSync(pids, "utf8").trim().split("\n").map(Number).filter(isAlive)).toEqual([]);
});
