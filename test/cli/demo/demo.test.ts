import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { afterFile, BIN, baseEnv, eventually, highwater, run, scratch } from "../../support/process.ts";

test("tells the whole story whatever the user's settings, and leaves nothing behind", async () => {
  const [home, tmp] = [scratch("home"), scratch("tmp")];
  const config = join(home, ".gitconfig");
  writeFileSync(config, "[core]\nhooksPath = /dev/null\n[commit]\ngpgSign = true\n[color]\nui = always\n");
  mkdirSync(join(home, "git"));
  writeFileSync(join(home, "git/ignore"), "*.yaml\n");
  const env = {
    TMPDIR: tmp,
    HOME: home,
    XDG_CONFIG_HOME: home,
    GIT_CONFIG_GLOBAL: config,
    GIT_AUTHOR_NAME: "other-bot",
    HIGHWATER_PUSHER: "other-bot",
    HIGHWATER_DATA: join(tmp, "data"),
    HIGHWATER_LISTEN: "nonsense",
  };
  const { status, stdout, stderr } = await highwater(["demo"], { env });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout.match(/(?<=History of main: ).*/g)).toEqual([
    "1.0.0 -> 1.2.0 -> 1.1.0 -> 1.2.0",
    "1.0.0 -> 1.2.0",
    "1.0.0 -> 1.2.0 -> 1.3.0 -> 1.4.0 -> 1.3.0 -> 1.3.1",
    expect.stringMatching(/^[0-9a-f]{7} -> [0-9a-f]{7}$/),
  ]);
  const [, older, newer] = /The build of (\w+) is slow, .* commit (\w+)/.exec(stdout);
  expect(stdout).toContain(`${older} is 2 commits before ${newer} in this repository`);
  expect(stdout).toMatch(/remote: +\[downgrade\] .* 1\.2\.0 -> 1\.1\.0 .*flux-us/);
  expect(stdout).toMatch(/remote: +\[window\] .* 1\.3\.0 -> 1\.4\.0 .*flux-us/);
  expect(stdout).toMatch(/remote: .*Declared: 1\.4\.0 crashes on start/);
  expect(stdout).not.toMatch(/other-bot/);
  expect(readdirSync(tmp)).toEqual([]);
});

test.each([
  ["Ctrl-C", 130, (child) => process.kill(-child.pid, "SIGINT")],
  ["SIGTERM", 143, (child) => child.kill("SIGTERM")],
  ["a closed pipe", 0, (child) => child.stdout.destroy()],
])("cleans up quietly after %s", async (_, expected, interrupt) => {
  const tmp = scratch("tmp");
  // In a process group of its own, as a terminal would run it.
  const child = spawn(process.execPath, [BIN, "demo"], { env: { ...baseEnv, TMPDIR: tmp }, detached: true });
  afterFile(() => child.kill("SIGKILL"));
  const closed = once(child, "close");
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].on("data", (chunk) => {
      seen[name] += chunk;
    });
  }
  await eventually("the hook is installed", () => seen.stdout.includes("with Highwater"));
  expect(readdirSync(tmp)).not.toEqual([]);
  interrupt(child);
  const [status] = await closed;
  expect({ status, stderr: seen.stderr, left: readdirSync(tmp) }).toEqual({ status: expected, stderr: "", left: [] });
  expect(seen.stdout).not.toContain("Rolling back");
});

test("fails when the gate lets the downgrade through", async () => {
  const [bin, tmp] = [scratch("bin"), scratch("tmp")];
  const realGit = (await run("sh", ["-c", "command -v git"])).stdout.trim();
  const withoutHooks = `case " $* " in *" push "*) rm -f "$2/../fleet.git/hooks/pre-receive" ;; esac`;
  writeFileSync(join(bin, "git"), `#!/bin/sh\n${withoutHooks}\nexec "${realGit}" "$@"\n`, { mode: 0o755 });
  const { status, stderr } = await highwater(["demo"], { env: { TMPDIR: tmp, PATH: `${bin}:${process.env.PATH}` } });
  expect(stderr).toContain("flux-us's push of 1.1.0 should have been refused by [downgrade]");
  expect(status).toBe(2);
  expect(readdirSync(tmp)).toEqual([]);
});

test("names the fix when there is no temporary folder", async () => {
  const { status, stderr } = await highwater(["demo"], { env: { TMPDIR: join(scratch("tmp"), "missing") } });
  expect(stderr).toContain("Set TMPDIR");
  expect(status).toBe(2);
});
