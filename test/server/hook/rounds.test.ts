import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configure } from "../../support/hook.ts";
import { afterFile } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start();

/** Pushes, and gives how many requests the pusher waited for. */
async function roundsOf(repo, push) {
  let rounds = 0;
  const proxy = createServer((incoming, response) => {
    const { url, method, headers } = incoming;
    incoming.once("data", (start) => start.includes("phase pre-receive") && rounds++);
    incoming.pipe(request(repo.service.url + url, { method, headers }, (reply) => reply.pipe(response)));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  afterFile(() => proxy.close().closeAllConnections());
  configure(repo, { url: `http://127.0.0.1:${proxy.address().port}` });
  await push();
  return rounds;
}

/** Adds `count` commits to main. `make(index)` gives `[files, message]`. Gives their ids. */
async function addCommits(repo, count, make) {
  const data = (text) => `data ${text.length}\n${text}\n`;
  const commits = Array.from({ length: count }, (_, index) => {
    const [files, message = "Update"] = make(index);
    const edits = Object.entries(files).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`);
    const from = index === 0 ? "from refs/heads/main^0\n" : "";
    return `commit refs/heads/main\ncommitter operator <o@example.test> 1700000000 +0000\n${data(message)}${from}${edits.join("")}`;
  });
  await repo.git(["fast-import", "--quiet"], OPERATOR, { input: commits.join("") });
  await repo.git(["reset", "-q", "--hard"]);
  return (await repo.git(["rev-list", "--reverse", `-${count}`, "main"])).split("\n");
}

const revertOf = (id) => `Revert "Update"\n\nThis reverts commit ${id}.`;
const unknown = (index) => [cart(`2.${index}.0`), revertOf(`${index}`.padStart(40, "a"))];

test("reverts of unknown commits take one more round, however many they are", async () => {
  const repo = await Repo.guarded(service, cart("1.0.0"));
  await addCommits(repo, 250, unknown);
  expect(await roundsOf(repo, () => repo.pushPasses(OPERATOR))).toBe(2);
});

test("so do those in a long history that landed unseen", async () => {
  const rounds = async (count) => {
    const repo = await Repo.guarded(service, cart("1.0.0"));
    await addCommits(repo, count, (index) => (index % 500 === 0 ? unknown(index) : [{}]));
    await repo.bypass();
    return roundsOf(repo, () => repo.refuses("downgrade", EAST, cart("1.9.0")));
  };
  expect(await rounds(6500)).toBe(await rounds(1));
});

test("reverts of commits that the mirror lacks take no more rounds for 120 than for two", async () => {
  const own = await Service.start();
  const at = (index, tag) => cart(tag, `apps/${index}/prod/cart.yaml`);
  const rounds = async (count) => {
    const repo = await Repo.create(own);
    await repo.past(OPERATOR, Object.assign({}, ...Array.from({ length: count }, (_, index) => at(index, "1.0.0"))));
    const ids = await addCommits(repo, count, (index) => [at(index, "2.0.0")]);
    await repo.guard({ policy: "declare: explicit\n" });
    await own.kill();
    rmSync(join(own.data, "mirrors"), { recursive: true });
    await own.boot();
    await addCommits(repo, count, (index) => [at(index, "1.0.0"), revertOf(ids[index])]);
    return roundsOf(repo, async () => expect(await repo.pushPasses(OPERATOR)).toContain("Declared: Revert"));
  };
  expect(await rounds(120)).toBeLessThanOrEqual(await rounds(2));
}, 120_000);

test.each([
  ["a revert names a file that is too large to send", (id) => revertOf(id)],
  ["it does so by a short id", (id) => revertOf(id.slice(0, 12))],
  ["a message is over the size limit", () => `Update\n\n${"x".repeat(17 << 20)}`],
])("a push is decided though %s", async (_, messageWith) => {
  const repo = await Repo.guarded(service, { ...cart("2.0.0"), "large.bin": Buffer.alloc(17 << 20) });
  const message = messageWith(await repo.git(["rev-parse", "HEAD:large.bin"]));
  await addCommits(repo, 1, () => [search("1.0.0"), message]);
  await repo.pushPasses(OPERATOR);
  await repo.refuses("downgrade", EAST, cart("1.0.0"));
});

test("a revert of a commit whose files the host has lost counts as one of an unknown commit", async () => {
  const repo = await Repo.guarded(service, cart("2.0.0"), { policy: "declare: explicit\n" });
  const who = "operator <o@example.test> 1700000000 +0000";
  const input = `tree ${"b".repeat(40)}\nauthor ${who}\ncommitter ${who}\n\nUpdate\n`;
  const lost = await repo.git(["--git-dir", repo.bare, "hash-object", "-w", "-t", "commit", "--stdin"], OPERATOR, {
    input,
  });
  await repo.refuses("downgrade", OPERATOR, cart("1.0.0"), { message: revertOf(lost) });
});
