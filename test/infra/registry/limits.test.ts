import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { afterFile, eventually } from "../../support/process.ts";
import { byName, proxyEnv, TestProxy } from "../../support/proxy.ts";
import { answerWith, askInProcess, pass, present, setUp, unknown, WEB } from "./support.ts";

describe("Retry-After", () => {
  test("of a second is waited for, once", async () => {
    const { registry, ask, digest } = await setUp({ auth: "none" });
    registry.intercept = (_, response) =>
      registry.count() === 1 && response.writeHead(429, { "retry-after": "1" }).end();
    expect(await ask()).toEqual(present(digest));
    Object.assign(registry, { failure: 503, failureHeaders: { "retry-after": "0" } });
    expect([await ask("2.0"), registry.count()]).toEqual([unknown("answered 503"), 4]);
  });

  test.each([
    [429, () => "60"],
    [503, () => new Date(Date.now() + 60_000).toUTCString()],
  ])("on a %i stops all requests until then", async (failure, header) => {
    const { registry, ask, tags, digest } = await setUp();
    Object.assign(registry, { failure, failureHeaders: { "retry-after": header() } });
    const paused = unknown(`answered ${failure}, and asked for a pause until`);
    expect(await ask()).toEqual(paused);
    registry.failure = 0;
    pass(30_000);
    expect([await ask("1.0", { isFresh: true }), await tags(), registry.count()]).toEqual([paused, paused, 1]);
    pass(31_000);
    expect(await ask()).toEqual(present(digest));
  });
});

describe("many questions at once", () => {
  test("take eight requests at a time, and one token", async () => {
    const { registry, ask } = await setUp();
    const digests = Array.from({ length: 60 }, (_, n) => registry.push(WEB, `2.${n}`));
    let [open, most] = [0, 0];
    registry.intercept = async () => {
      most = Math.max(most, ++open);
      await sleep(50);
      open--;
    };
    expect(await Promise.all(digests.map((_, n) => ask(`2.${n}`)))).toEqual(digests.map(present));
    expect([most, registry.count("GET", "/token")]).toEqual([8, 1]);
    expect(registry.count("HEAD")).toBeLessThan(90);
  });

  test("share a request if they are the same, though its first caller gives up", async () => {
    const { registry, ask, digest } = await setUp({ auth: "none" });
    const [impatient, gate] = [new AbortController(), new EventTarget()];
    registry.intercept = async () => void (await once(gate, "open"));
    const [first, ...others] = [ask("1.0", { signal: impatient.signal }), ask(), ask()];
    await eventually("the request arrives", () => registry.count());
    impatient.abort();
    expect(await first).toEqual(unknown("did not answer in time"));
    gate.dispatchEvent(new Event("open"));
    expect([await Promise.all(others), registry.count()]).toEqual([[present(digest), present(digest)], 1]);
  });
});

test("a fresh question does not wait for a reply that was already on its way", async () => {
  const { registry, ask, digest } = await setUp({ auth: "none" });
  const held = [];
  registry.intercept = (_, response) => held.length === 0 && held.push(response);
  const early = ask("1.0", { isFresh: true });
  await eventually("the request arrives", () => held[0]);
  const newer = registry.push(WEB, "1.0");
  pass(1000);
  const late = [ask("1.0", { isFresh: true }), ask("1.0", { isFresh: true })];
  held[0].writeHead(200, { "docker-content-digest": digest }).end();
  expect(await Promise.all([early, ...late])).toEqual([digest, newer, newer].map(present));
  expect(registry.count()).toBe(2);
});

test("one question after another needs no new connection each", async () => {
  const { registry, ask } = await setUp({ auth: "none" });
  const sockets = new Set();
  registry.intercept = (_, { socket }) => void sockets.add(socket);
  for (let n = 0; n < 20; n++) await ask("1.0", { isFresh: true });
  expect([registry.count(), sockets.size < 5]).toEqual([20, true]);
});

describe("a registry that", () => {
  test("hangs costs one timeout, and is asked again later", async () => {
    const { registry, ask, digest } = await setUp({ auth: "none" });
    registry.intercept = () => true;
    const answers = await Promise.all(Array.from({ length: 100 }, (_, n) => ask(`2.${n}`)));
    expect([...answers, await ask()]).toEqual(Array(101).fill(unknown("did not answer in 10 s")));
    expect(registry.count()).toBe(8);
    registry.intercept = undefined;
    pass(30_000);
    expect(await ask()).toEqual(present(digest));
  });

  test("never ends one reply is still asked about the rest", async () => {
    const { registry, ask, tags, digest } = await setUp({ auth: "none" });
    registry.intercept = ({ path }, response) => path.endsWith("/list") && response.writeHead(200).write("{") !== null;
    const stalled = tags();
    await eventually("the request arrives", () => registry.count());
    await ask();
    expect([await stalled, await ask(digest)]).toEqual([unknown("did not answer in 10 s"), present(digest)]);
  });

  test("hangs up, or is down, is described in plain words", async () => {
    const { registry, ask } = await setUp();
    registry.intercept = (_, response) => response.destroy();
    expect((await ask()).cause).toBe(`${registry.host} closed the connection`);
    registry.stop();
    expect((await ask()).cause).toBe(`${registry.host} is not listening`);
  });

  test.each([
    ["plainly", {}, (body) => body],
    ["compressed", { "content-encoding": "gzip" }, gzipSync],
  ])("sends too much, %s, is cut off", async (_, headers, encode) => {
    const { registry, details, tags } = await setUp({ auth: "none" });
    const body = encode(Buffer.alloc(9 << 20, " "));
    registry.intercept = ({ method }, response) => method === "GET" && response.writeHead(200, headers).end(body);
    expect([await details(), await tags()]).toEqual(Array(2).fill(unknown("too large")));
  });
});

test("a question whose time is already up asks nothing", async () => {
  const { registry, ask } = await setUp();
  expect([await ask("1.0", { signal: AbortSignal.abort() }), registry.count()]).toEqual([unknown("in time"), 0]);
});

describe("a command exits", () => {
  /** Gives the address of a server that accepts connections, and says nothing. */
  async function silentServer() {
    const server = createServer((socket) => socket.resume().on("error", () => {}));
    await once(server.listen(0, "127.0.0.1"), "listening");
    afterFile(() => server.close());
    return `127.0.0.1:${server.address().port}`;
  }

  test("after an answer, and after one with a body that it does not read", async () => {
    const { registry, name, digest } = await setUp();
    expect(await askInProcess(name, {})).toEqual(present(digest));
    answerWith(registry, "/token", 500, {}, "x".repeat(1 << 20));
    expect(await askInProcess(name, {})).toEqual(unknown("answered 500"));
  });

  test.each(["a reply", "a TLS handshake", "a proxy's tunnel"])("while it waits for %s", async (stage) => {
    const address = await silentServer();
    const env = proxyEnv(stage === "a proxy's tunnel" ? { https_proxy: `http://${address}` } : {});
    const name = `${stage === "a reply" ? address : byName(address)}/${WEB}`;
    expect(await askInProcess(name, { env, deadline: 2000 })).toEqual(unknown("did not answer in time"));
  });
});

describe("a registry that is not on loopback", () => {
  test("is never spoken to in plain HTTP", async () => {
    const { registry, name } = await setUp();
    expect(await askInProcess(byName(name), { env: proxyEnv({}) })).toEqual(unknown("did not agree on TLS"));
    expect(registry.count()).toBe(0);
  });

  test("is reached through the proxy, whose failures are named without its password", async () => {
    const [{ registry, name }, proxy] = [await setUp(), await TestProxy.start({ login: "me:s3cret" })];
    const through = (login) => askInProcess(byName(name), { env: proxyEnv({ HTTPS_PROXY: proxy.urlWith(login) }) });
    const failed = `the request through HTTPS_PROXY, ${proxy.url}, failed:`;
    expect((await through("me:wrong")).cause).toBe(`${failed} it answered 407, and wants another user or password`);
    expect((await through("me:s3cret")).cause).toBe(
      `${failed} the proxy or ${byName(registry.host)} did not agree on TLS`,
    );
    expect(proxy.requests).toEqual([`CONNECT ${byName(registry.host)}`]);
  });
});
