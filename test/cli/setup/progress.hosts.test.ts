import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { shellQuote } from "../../../service/cli/setup/hook/config.ts";
import { afterFile, BIN, highwater, run } from "../../support/process.ts";
import { manifest, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { tool } from "../../support/tools.ts";

const COMMITS = 20_000;
const service = await Service.start();

async function withLongHistory() {
  const repo = await Repo.create(service);
  const commits = Array.from({ length: COMMITS }, (_, index) => {
    const text = manifest({ cart: `1.${index}.0` });
    const header = `commit refs/heads/main\ncommitter flux <flux@example.test> ${1e9 + index} +0000\ndata 0\n`;
    return `${header}M 100644 inline cart.yaml\ndata ${text.length}\n${text}\n`;
  });
  await repo.git(["--git-dir", repo.bare, "fast-import", "--quiet"], undefined, { input: commits.join("") });
  return repo;
}

function onTerminal(args) {
  const command = [process.execPath, BIN, ...args].map(shellQuote).join(" ");
  return run(tool("script"), ["--quiet", "--return", "--command", command, "/dev/null"]);
}

test("install shows how far the service has read on a terminal, and nowhere else", async () => {
  const repo = await withLongHistory();
  const args = async (name) => [
    ...["install", repo.bare, "--url", service.url],
    ...["--token", await service.token("--repository", name)],
  ];
  const piped = await highwater(await args("piped"));
  expect(piped.text).toBe(`Guarding ${repo.bare} as "piped".\nmain: 20,000 commits, 1 pin\n`);
  const { status, stdout } = await onTerminal(await args("shown"));
  expect(stdout).toMatch(/Reading history: [\d,]+ of 20,000 commits/);
  expect(stdout.split("\r\x1b[K").at(-1)).toMatch(/Guarding .*\r\nmain: 20,000 commits, 1 pin\r\n$/);
  expect(status).toBe(0);
});

test("on a terminal, a link that breaks after some progress is still named", async () => {
  const server = createServer(async (request, response) => {
    await request.toArray();
    response.write("highwater 1\nprogress 0\n");
    await sleep(1000);
    response.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterFile(() => server.close());
  const { bare } = await Repo.create(service);
  const url = `http://127.0.0.1:${server.address().port}`;
  const { status, stdout } = await onTerminal(["install", bare, "--url", url, "--data", service.data]);
  expect(stdout).toMatch(/Reading history.*broke before the answer ended \(curl status 18\)/s);
  expect(status).toBe(2);
});
