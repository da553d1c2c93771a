// Repositories with no hook.

import { createHmac } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { INTAKE, onSide, SALVAGE, waitFor } from "../../app/autocommit/support.ts";
import { afterFile, eventually, freePort, highwater, scratch } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { ACCOUNT, GUEST, SECRET, World } from "./support.ts";

let world: World;
beforeAll(async () => {
  world = await World.start();
});

const ONLY_FAST_FORWARD = {
  has_pull_requests: true,
  allow_fast_forward_only_merge: true,
  default_merge_style: "fast-forward-only",
  allow_merge_commits: false,
  allow_rebase: false,
  allow_rebase_explicit: false,
  allow_squash_merge: false,
};
const doctor = (fleet) => highwater(["doctor", "--gitea", fleet.repo.path, ...world.flags]);

describe.concurrent("a pull request", { timeout: 240_000 }, () => {
  test("goes from red to green to merged, with one comment and no policy file", async () => {
    const fleet = await world.fleet({ policy: "" });
    const pull = await fleet.pull(EAST, cart("1.0.0"));
    const imitation = { body: "<!-- highwater -->\n**Highwater: Passed**" };
    const { id } = await fleet.api("POST", `/issues/${pull.number}/comments`, imitation, GUEST.name);
    expect(await fleet.becomes(pull, "failure")).toMatchObject({ description: "Refused: downgrade" });
    const comment = await fleet.says(pull, "1.0.0");
    expect(await fleet.merge(pull)).toMatchObject({ status: 405, text: expect.stringContaining("status checks") });

    await pull.push(cart("1.3.0"));
    await fleet.becomes(pull, "success");
    await fleet.says(pull, "Passed");
    expect(await fleet.comments(pull)).toMatchObject([{ id: comment.id, body: expect.not.stringContaining("1.0.0") }]);
    expect(await fleet.api("GET", `/issues/comments/${id}`)).toMatchObject(imitation);
    expect(await fleet.merge(pull)).toMatchObject({ status: 200 });
    const landed = await eventually("the merge is judged", async () =>
      (await fleet.decisions()).find(({ source }) => source === "landed"),
    );
    expect(landed.verdict).toBe("accept");
  });

  test("shows a file's name as text, and loses its findings on a base that is not guarded", async () => {
    const fleet = await world.fleet();
    const file = `a @${GUEST.name} #1 <b>x|y* me@example.test.yaml`;
    await fleet.repo.accepts(OPERATOR, cart("1.2.0", file), { push: ["HEAD", "HEAD:refs/heads/side"] });
    const pull = await fleet.pull(EAST, cart("1.0.0", file));
    await fleet.says(pull, "downgrade");
    await fleet.api("PATCH", "", { private: false });
    const page = await (await fetch(`${world.gitea.url}/${fleet.repo.path}/pulls/${pull.number}`)).text();
    const [table] = /<table>\s*<thead>\s*<tr>\s*<th>Rule.*?<\/table>/s.exec(page);
    expect(table).not.toMatch(/<a href="(?![^"]*\/commit\/)|mention|ref-issue/);
    expect(table.replaceAll("\u200b", "")).toContain(file.replace("<b>", "&lt;b&gt;"));

    await fleet.api("PATCH", `/pulls/${pull.number}`, { base: "side" });
    expect((await fleet.says(pull, "does not guard side")).body).not.toContain("downgrade");
  });

  test("is judged again when an operator acts", async () => {
    const fleet = await world.fleet();
    const pull = await fleet.pull(WEST, search("2.1.0"));
    await fleet.becomes(pull, "success");
    expect(await fleet.comments(pull)).toEqual([]);
    await world.act("lock", "search.yaml", "--repository", (await fleet.names())[0]);
    expect(await fleet.becomes(pull, "failure")).toMatchObject({ description: "Refused: lock" });
    await world.act("unlock", "search.yaml", "--repository", (await fleet.names())[0]);
    await fleet.becomes(pull, "success");
  });

  test("turns green with no event when its wait ends, and blocks once it cannot be judged", async () => {
    const fleet = await world.fleet({ policy: "allowAfter: 3s\n" });
    const pull = await fleet.pull(WEST, cart("1.1.0"));
    await fleet.becomes(pull, "success");
    const all = await fleet.api("GET", `/commits/${pull.head}/statuses`);
    expect(all.map(({ description }) => description)).toContain("Refused: downgrade");
    await fleet.repo.accepts(OPERATOR, cart("1.3.0"));
    expect((await fleet.becomes(pull, "error")).description).toMatch(/^Could not decide: .*conflict/);
  });

  test("loses a race for one pin where merges only fast-forward, and turns red as the base moves", async () => {
    const fleet = await world.fleet();
    const pulls = await fleet.rivals();
    expect(await doctor(fleet)).toMatchObject({ status: 1, stdout: expect.stringMatching(/fail +staleness/) });
    await fleet.api("PATCH", "", ONLY_FAST_FORWARD);
    expect(await doctor(fleet)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("main requires highwater/main"),
    });
    for (const pull of pulls) await fleet.becomes(pull, "success");
    expect(await fleet.merge(pulls[0], "fast-forward-only")).toMatchObject({ status: 200 });
    const second = `${fleet.path}/pulls/${pulls[1].number}/merge`;
    expect((await world.gitea.request("POST", second, { Do: "fast-forward-only" })).status).toBeGreaterThan(400);
    expect(await fleet.becomes(pulls[1], "failure")).toMatchObject({
      description: expect.stringContaining("downgrade"),
    });
    expect(await fleet.repo.bareGit("rev-parse", "main")).toBe(pulls[0].head);
  });

  test("passes by the label of someone in rollbackBy, for the values that it had then", async () => {
    const fleet = await world.fleet();
    const pull = await fleet.pull(GUEST, cart("1.0.5"));
    await fleet.label(pull, GUEST.name);
    await fleet.says(pull, "guest is not known to be in rollbackBy");
    await fleet.unlabel(pull);
    // Gitea records a push a moment late, so its timeline may have this label first.
    await pull.push(cart("1.1.0"));
    await fleet.label(pull);
    await fleet.becomes(pull, "success");
    await pull.push(cart("1.0.0"));
    await fleet.becomes(pull, "failure");
    await fleet.says(pull, "covers only the values");
    // Another label does not renew it.
    const other = await fleet.api("POST", "/labels", { name: "bug", color: "#000000" });
    await fleet.api("POST", `/issues/${pull.number}/labels`, { labels: [other.id] });
    await pull.push({ "README.md": "more" });
    await fleet.becomes(pull, "failure");
    await pull.clone.git(["reset", "--hard", "origin/main"]);
    await pull.push(cart("1.1.0"), { message: "Rebased" });
    await fleet.becomes(pull, "success");
    expect(await fleet.merge(pull, "squash")).toMatchObject({ status: 200 });
    expect(await fleet.becomes(await fleet.pull(EAST, cart("1.2.0")), "failure")).toMatchObject({
      description: expect.stringContaining("hold"),
    });
  });

  test("is checked when it has no branch, or comes from a fork", async () => {
    const fleet = await world.fleet();
    const head = await fleet.repo.commit(OPERATOR, cart("1.0.0"));
    await fleet.repo.pushPasses(OPERATOR, ["HEAD:refs/for/main/topic"]);
    await fleet.becomes({ head }, "failure");

    const fork = await fleet.api("POST", "/forks", {}, GUEST.name);
    const clone = await world.gitea.open(world.service, fork.full_name, GUEST.name);
    const forked = await clone.commit(GUEST, cart("1.1.0"));
    await clone.pushPasses(GUEST);
    await fleet.api("POST", "/pulls", { head: "guest:main", base: "main", title: "From a fork" }, GUEST.name);
    await fleet.becomes({ head: forked }, "failure");
  });

  test("has its passing changes salvaged", async () => {
    const fleet = await world.fleet({ policy: SALVAGE });
    await fleet.pull(WEST, { ...cart("1.1.0"), ...search("2.1.0") });
    await waitFor(fleet.repo, "search.yaml", "2.1.0");
    expect(await fleet.repo.landed("cart.yaml")).toContain("1.2.0");
  });

  test("of the service's own lands intake on a branch that nobody may push to, once it is approved", async () => {
    const fleet = await world.fleet({ policy: INTAKE("1s"), protection: { required_approvals: 1 } });
    await fleet.isRead();
    await onSide(await fleet.clone(EAST), "intake/east", EAST, cart("1.4.0"));
    const own = await eventually("it opens one", async () => (await fleet.api("GET", "/pulls"))[0], 60);
    expect(own).toMatchObject({ user: { login: ACCOUNT }, head: { ref: "highwater/landing/main" } });
    await fleet.api("POST", `/pulls/${own.number}/reviews`, { event: "APPROVED" });
    await waitFor(fleet.repo, "cart.yaml", "1.4.0");
    await eventually("its branch is gone", async () => !(await fleet.repo.bareGit("branch", "--list", "highwater/*")));
  });
});

describe("webhooks", () => {
  test("that are lost, repeated or reordered end in the right status, and a wrong signature starts nothing", async () => {
    const fleet = await world.fleet();
    const { webhooks } = world;
    const ofFleet = ({ body }) => JSON.parse(body).repository.full_name === fleet.repo.path;
    webhooks.isLost = ofFleet;
    const pull = await fleet.pull(GUEST, cart("1.1.0"), { labels: [fleet.labelId] });
    await fleet.unlabel(pull);
    await fleet.label(pull);
    const labelled = pull.head;
    await pull.push({ "README.md": "more" });
    await eventually("all is sent", () =>
      webhooks.seen.some((it) => ofFleet(it) && it.body.includes('"synchronized"')),
    );
    const lost = webhooks.seen.filter(ofFleet);

    const forged = createHmac("sha256", "another").update(lost[0].body).digest("hex");
    for (const signature of [{ "x-gitea-signature": forged }, {}]) {
      const reply = await world.deliver({ ...lost[0], headers: { "x-gitea-event": "push", ...signature } });
      expect(reply.status).toBe(401);
    }
    expect(await fleet.names()).toEqual([]);

    // One of them is enough: Gitea's own records say who added the label, and to which head.
    expect((await world.deliver(lost.find(({ headers }) => headers["x-gitea-event"] === "push"))).status).toBe(202);
    await fleet.becomes(pull, "success");
    expect(await fleet.status({ head: labelled })).toBeUndefined();
    await pull.push(cart("1.0.0"));
    await eventually("all is sent", () => webhooks.seen.some(({ body }) => body.includes(pull.head)));
    const all = webhooks.seen.filter(ofFleet);
    for (const delivery of [...all.toReversed(), ...all]) expect((await world.deliver(delivery)).ok).toBe(true);
    await fleet.becomes(pull, "failure");
    await fleet.says(pull, "covers only the values");
    expect(await fleet.comments(pull)).toHaveLength(1);
  });

  test("do not make a repository guarded that the account was not added to", async () => {
    const fleet = await world.fleet();
    await fleet.api("DELETE", `/collaborators/${ACCOUNT}`);
    await fleet.api("PATCH", "", { private: false });
    const { head } = await fleet.pull(EAST, cart("1.0.0"));
    const delivery = await eventually("it is sent", () => world.webhooks.seen.find(({ body }) => body.includes(head)));
    expect(await (await world.deliver(delivery)).text()).toContain("was not given write access");
    expect(await fleet.status({ head })).toBeUndefined();
    expect(await doctor(fleet)).toMatchObject({ status: 1, stdout: expect.stringContaining("Add highwater to it") });
  });
});

test("a pass does not outlast a base that cannot be fetched, or an outage", async () => {
  const fleet = await world.fleet();
  const pull = await fleet.pull(WEST, search("2.1.0"));
  await fleet.becomes(pull, "success");
  world.api.isLost = ({ url }) => url.includes(".git/");
  await fleet.repo.accepts(OPERATOR, search("2.1.0"));
  expect((await fleet.becomes(pull, "error")).description).toContain("could not fetch");
  world.api.isLost = () => true;
  await fleet.repo.accepts(OPERATOR, search("2.0.0"), DECLARED);
  await world.restart(world.service.args);
  expect(world.service.log).toContain("cannot reach Gitea");
  world.api.isLost = () => false;
  await fleet.becomes(pull, "failure");
});

describe("serve", () => {
  const flags = (url, file) => ["--gitea-url", url, "--gitea-token-file", file, "--gitea-webhook-secret", SECRET];
  const fileWith = (text) => {
    const file = join(scratch("token"), "token");
    writeFileSync(file, text);
    return file;
  };

  test.each([
    ["also need --gitea-token-file and --gitea-webhook-secret", () => ["--gitea-url", world.gitea.url]],
    ["Cannot read Gitea's token", () => flags(world.gitea.url, join(scratch("token"), "none"))],
    ["must hold one of Gitea's access tokens", () => flags(world.gitea.url, fileWith("\n"))],
    ["rejects the token", () => flags(world.gitea.url, fileWith("0".repeat(40)))],
    ["read:user", async () => flags(world.gitea.url, await world.tokenOf(ACCOUNT, ["write:repository"]))],
    ["address of the server's start page", () => flags(`${world.gitea.url}/operator/x`, world.tokenFile)],
  ])("stops with: %s", async (message, args) => {
    await expect(Service.start({ args: await args() })).rejects.toThrow(message);
  });

  test("names a URL that does not answer", async () => {
    const url = `http://127.0.0.1:${await freePort()}`;
    expect((await Service.start({ args: flags(url, world.tokenFile) })).log).toContain(`does not answer at ${url}`);
  });

  test("starts while Gitea takes a request and never answers", async () => {
    const silent = createServer(() => {});
    await once(silent.listen(0, "127.0.0.1"), "listening");
    afterFile(() => silent.close().closeAllConnections());
    const service = await Service.start({ args: flags(`http://127.0.0.1:${silent.address().port}`, world.tokenFile) });
    expect(service.log).not.toContain("cannot reach Gitea");
    await service.kill();
  });

  test("guards nothing that an administrator's token only sees, and says so", async () => {
    await world.gitea.addUser({ name: "root", email: "root@example.test" });
    await world.gitea.api("PATCH", "/admin/users/root", { login_name: "root", admin: true });
    const service = await Service.start({ args: flags(world.gitea.url, await world.tokenOf("root")) });
    await eventually("it warns", () => service.log.includes("guards nothing on Gitea"));
  });
});
