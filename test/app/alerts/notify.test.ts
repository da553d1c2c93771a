import { createHmac } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chatText } from "../../../service/app/alerts/notification.ts";
import { post } from "../../../service/app/alerts/notify.ts";
import { eventually, highwater, scratch } from "../../support/process.ts";
import { cart, DECLARED, OPERATOR, Repo } from "../../support/repo.ts";
import { metric, Receiver, settled, watched } from "./support.ts";

const isSigned = ({ headers, raw }, key) =>
  headers["x-highwater-signature-256"] === `sha256=${createHmac("sha256", key).update(raw).digest("hex")}`;

describe.concurrent("delivery", () => {
  test("is signed with the key that notify-key prints, and a pusher's markup stays text", async () => {
    const { service, receiver } = await watched();
    const repo = await Repo.guarded(service, cart("1.2.0"));
    const reason = "<!channel> @all ``` [fix](https://bad.example) <https://bad.example|fix>";
    await repo.accepts(OPERATOR, cart("1.1.0"), { message: `Back\n\nRollback: ${reason}` });
    const { text, message } = await receiver.gets("rollback");
    expect(message).toContain(reason);
    expect(text).toMatch(/^Highwater: rollback\n```\n[^`<>\n]+\n```$/);
    expect(text).not.toMatch(/@all|:\/\/|\]\(/);
    const key = (await highwater(["notify-key", "--data", service.data])).stdout.trim();
    expect(isSigned(receiver.requests[0], key)).toBe(true);
    expect(key).not.toBe(readFileSync(join(service.data, "secret"), "utf8").trim());
  });

  test("outlasts a hanging target and a restart, and keeps its order", async () => {
    const keyFile = join(scratch(), "key");
    writeFileSync(keyFile, "a key of our own\n");
    const { service, receiver } = await watched(["--notify-timeout", "1s", "--notify-secret-file", keyFile]);
    receiver.answer = () => {};
    const repo = await Repo.guarded(service, cart("1.2.0"));
    await repo.accepts(OPERATOR, cart("1.1.0"), DECLARED);
    await eventually("a failure is logged", () => service.log.includes("no answer in 1000 ms"));
    expect(await metric(service, 'notifications_total{outcome="failed"}')).toBeGreaterThan(0);
    expect(await metric(service, 'pending_jobs{kind="notify"}')).toBe(1);
    await repo.accepts(OPERATOR, cart("1.3.0"));
    await eventually("it clears", async () => (await metric(service, 'open_alerts{event="rollback"}')) === 0);
    await service.kill("SIGTERM");

    receiver.answer = (response) => response.end("ok");
    await service.boot();
    await settled(service, 0);
    expect(receiver.bodies).toMatchObject([{ event: "rollback", cleared: null }, { event: "rollback-cleared" }]);
    expect(receiver.bodies[0].id).toBe(receiver.requests[0].body.id);
    expect(receiver.requests.every((request) => isSigned(request, "a key of our own"))).toBe(true);
    expect(service.log).not.toContain("hush-hush");
  });

  test("follows no redirect, heeds Retry-After, and sends the URL's credentials", async () => {
    const receiver = await Receiver.start();
    const target = { url: receiver.url.replace("//", "//gate:p%40ss@"), key: "key", timeout: 20_000 };
    receiver.answer = (response) => response.writeHead(307, { location: "/elsewhere" }).end();
    await expect(post(target, "{}")).rejects.toThrow("answered 307. Redirects are not followed.");
    expect(receiver.requests).toMatchObject([{ headers: { authorization: `Basic ${btoa("gate:p@ss")}` } }]);
    receiver.answer = (response) => response.writeHead(429, { "retry-after": "600" }).end();
    expect((await post(target, "{}").catch((error) => error)).time).toBeGreaterThan(Date.now() + 500_000);
  });

  test("a key file that is missing is an error that names the flag", async () => {
    const { status, text } = await highwater(["notify-key", "--notify-secret-file", join(scratch(), "none")]);
    expect([status, text]).toEqual([2, expect.stringContaining("Check --notify-secret-file")]);
  });
});

test("chat text fits one post, and no line break or backtick leaves its code block", () => {
  const text = chatText(`a\n\`\`\`\n# b ${"<@".repeat(5000)}`);
  expect(text).toMatch(/^```\n[^`\n<]+\n```$/);
  expect(text.length).toBeLessThan(4000);
});
