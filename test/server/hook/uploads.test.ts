import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { tokenOf, withTags } from "../../support/hook.ts";
import { baseEnv, eventually, run } from "../../support/process.ts";
import { OPERATOR } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start({ args: ["--upload-idle", "2s"] });
const repo = await withTags(service, ["1.0.0"]);
const old = await repo.git(["rev-parse", "HEAD"]);
const tip = await repo.commit(OPERATOR, { "noise.bin": randomBytes(900_000) });
const pack = execFileSync("git", ["pack-objects", "--revs", "--stdout", "-q"], {
  cwd: repo.work,
  env: baseEnv,
  input: `${tip}\n^${old}\n`,
});
const HALF = 500_000;

async function isGitWaiting() {
  const { stdout } = await run("ps", ["-o", "args=", "--ppid", `${service.child.pid}`]);
  return /unpack-objects|index-pack/.test(stdout);
}

/** Sends a request's lines, and leaves its pack to the caller. */
async function begin(phase, ...lines) {
  const socket = connect(service.port, "127.0.0.1").on("error", () => {});
  await once(socket, "connect");
  const head = ["highwater 1", `phase ${phase}`, "head refs/heads/main", `tip ${old} refs/heads/main`, ...lines, "\n"];
  const text = head.join("\n");
  const headers = [`Authorization: Bearer ${tokenOf(repo)}`, `Content-Length: ${text.length + pack.length}`];
  socket.write(`POST /hook HTTP/1.1\r\nHost: 127.0.0.1\r\n${headers.join("\r\n")}\r\n\r\n${text}`);
  const upload = { socket, reply: "" };
  socket.on("data", (chunk) => {
    upload.reply += chunk;
  });
  return upload;
}

test("an upload that trickles on past the deadline is closed, and its git ends", async () => {
  const upload = await begin("pre-receive", `update ${old} ${tip} refs/heads/main`, "deadline 2000");
  upload.socket.write(pack.subarray(0, HALF));
  await eventually("git starts", isGitWaiting);
  for (let at = HALF; !upload.socket.closed && at < HALF + 100; at++) {
    upload.socket.write(pack.subarray(at, at + 1));
    await sleep(100);
  }
  expect(upload.reply).toContain("did not decide within the deadline");
  expect(upload.socket.closed).toBe(true);
  await eventually("git ends", async () => !(await isGitWaiting()));
});

test("an upload that is cut off ends its git", async () => {
  const { socket } = await begin("sync");
  socket.write(pack.subarray(0, HALF));
  await eventually("git starts", isGitWaiting);
  socket.destroy();
  await eventually("it is logged", () => service.log.includes('"cause":"The upload was cut off'));
  expect(await isGitWaiting()).toBe(false);
});

test.each([
  ["sync", HALF],
  ["post-receive", 0],
])("a half-open %s is closed", async (phase, bytes) => {
  const upload = await begin(phase);
  upload.socket.write(pack.subarray(0, bytes));
  await eventually("it is closed", () => upload.socket.closed);
  expect(upload.reply).toMatch(/stood still for 2s.*\noutcome unavailable/);
  expect(await isGitWaiting()).toBe(false);
});

test("a sync that is slow to pack and to send is left to finish", async () => {
  const upload = await begin("sync", `answers history ${tip}`);
  await sleep(2500);
  for (let at = 0; at < pack.length; at += 100_000) {
    upload.socket.write(pack.subarray(at, at + 100_000));
    await sleep(300);
  }
  await eventually("it is answered", () => upload.reply.includes("outcome"));
  expect(upload.reply).toContain("outcome accept");
  upload.socket.destroy();
});
