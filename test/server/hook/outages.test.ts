import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { configure, standIn, withTags } from "../../support/hook.ts";
import { cart, DECLARED, EAST, OPERATOR, pushedBy } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start({ args: ["--max-request-size", "256KiB"] });
const cutOff = await standIn((response) => response.destroy());
const LENIENT = { install: ["--on-error", "accept", "--break-glass", "*"] };
const ROLLBACK = { push: ["-o", "rollback=site is down", "HEAD"] };
const to = (branch) => ({ push: [`HEAD:refs/heads/${branch}`] });

test("while the service is down, pushes are refused or pass with a warning, and floors outlast it", async () => {
  const [strict, lenient] = await Promise.all([withTags(service, ["2.0.0"]), withTags(service, ["2.0.0"], LENIENT)]);
  await service.kill();
  expect(await strict.refuses("undecided", EAST, cart("2.1.0"))).toContain(`${service.url} does not answer`);
  await strict.accepts(EAST, cart("2.1.0"), to("topic"));
  expect(await lenient.accepts(EAST, cart("1.0.0"))).toContain("warning: accepted this push unjudged");
  await service.boot();
  await strict.pushPasses(EAST);
  await lenient.refuses("downgrade", EAST, cart("1.5.0"));
});

test.concurrent("a server that hangs is given up at the deadline", async () => {
  const repo = await withTags(service, ["1.0.0"]);
  configure(repo, { url: await standIn(() => {}), deadline_ms: 300 });
  expect(await repo.refuses("undecided", EAST, cart("1.1.0"))).toContain("deadline of 300 ms");
});

test.concurrent("no answer but the service's whole one is a pass", async () => {
  const repo = await withTags(service, ["1.0.0"]);
  for (const answer of [
    (response) => response.end("<html>Sign in</html>"),
    (response) => response.end("outcome accept\n"),
    (response) => response.end("highwater 1\n"),
    (response) => response.writeHead(502).end(),
  ]) {
    configure(repo, { url: await standIn(answer) });
    await repo.refuses("undecided", EAST, cart("1.1.0"));
  }
});

test.concurrent("a service that never stops asking is given up, and the deadline is not blamed", async () => {
  const repo = await withTags(service, ["1.0.0"]);
  configure(repo, { url: await standIn((response) => response.end("highwater 1\nneed again\noutcome need\n")) });
  const text = await repo.refuses("undecided", EAST, cart("1.1.0"));
  expect(text).toContain("still asked for more after 40 requests");
  expect(text).not.toContain("deadline");
});

test.concurrent("the hook remembers nothing of a reply that was cut off", async () => {
  const repo = await withTags(service, ["2.0.0"], { policy: "branches: [production]" });
  const start = `highwater 1\npolicy ${await repo.git(["rev-parse", "HEAD:.highwater.yaml"])}\nguarded prod`;
  const cut = (response) => response.writeHead(200, { "content-length": 999 }).write(start, () => response.destroy());
  configure(repo, { url: await standIn(cut) });
  const text = await repo.refuses("undecided", EAST, cart("2.1.0"));
  await repo.refuses("undecided", EAST, cart("1.0.0"), to("production"));
  expect(text).toContain("broke before the answer ended");
});

test.concurrent("breaking the glass takes the push option, and a listed pusher", async () => {
  const install = ["--break-glass", "oncall-*", "--break-glass", "pager[bot]"];
  const repo = await withTags(service, ["2.0.0"], { install });
  configure(repo, { url: cutOff });
  await repo.refuses("undecided", pushedBy(OPERATOR, "oncall-1"), cart("1.9.0"), DECLARED);
  await repo.refuses("undecided", OPERATOR, cart("1.9.0"), ROLLBACK);
  for (const placeholder of ["N/A", "false", "<reason>", "..."]) {
    const push = ["-o", `rollback=${placeholder}`, "HEAD"];
    await repo.refuses("undecided", pushedBy(OPERATOR, "oncall-1"), cart("1.9.0"), { push });
  }
  await repo.refuses("undecided", pushedBy(OPERATOR, "pagerb"), cart("1.9.0"), ROLLBACK);
  expect(await repo.accepts(pushedBy(OPERATOR, "oncall-1"), cart("1.9.0"), ROLLBACK)).toContain("--break-glass");
  await repo.accepts(pushedBy(OPERATOR, "pager[bot]"), cart("1.8.0"), ROLLBACK);
});

test.concurrent("the hook knows the policy's branches, until the policy changes unseen", async () => {
  const repo = await withTags(service, ["2.0.0"], { policy: 'branches: ["env/{stage,prod}"]' });
  configure(repo, { url: cutOff });
  await repo.refuses("undecided", EAST, cart("2.1.0"), to("env/prod"));
  await repo.refuses("undecided", EAST, cart("2.1.0"));
  await repo.accepts(EAST, cart("2.1.0"), to("topic"));
  await repo.pushPasses(EAST, [":topic", "HEAD:refs/tags/v1"]);
  await repo.commit(OPERATOR, { ".highwater.yaml": "branches: [topic]" });
  await repo.bypass();
  await repo.refuses("undecided", EAST, cart("2.2.0"), to("topic"));
});

test.concurrent("an invalid policy does not make the hook forget the last valid one's branches", async () => {
  const repo = await withTags(service, ["2.0.0"], { policy: "branches: [prod]" });
  configure(repo, { url: cutOff });
  await repo.commit(OPERATOR, { ".highwater.yaml": "brnaches: [prod]" });
  await repo.bypass();
  await repo.refuses("undecided", EAST, cart("1.0.0"), to("prod"));
});

test.concurrent("a rejected token or an oversized request is no outage, and never passes", async () => {
  const repo = await withTags(service, ["2.0.0"], LENIENT);
  const who = pushedBy(OPERATOR, "oncall-1");
  const bulk = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`${index}.bin`, randomBytes(900_000)]));
  expect(await repo.refuses("undecided", who, bulk, ROLLBACK)).toContain("--max-request-size");
  configure(repo, { token: "a.b.c" });
  expect(await repo.refuses("undecided", who, cart("2.1.0"), ROLLBACK)).toContain("token");
  configure(repo, { url: await standIn((response) => response.writeHead(403).end("Forbidden")) });
  expect(await repo.refuses("undecided", who, cart("2.1.0"), ROLLBACK)).toContain("HTTP 403");
});
