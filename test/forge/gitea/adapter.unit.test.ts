import { createHmac, createSecretKey } from "node:crypto";
import { describe, expect, test } from "vitest";
import { requiredStatus } from "../../../service/cli/setup/doctor/gitea/protection.ts";
import { labelInTimeline, pushesInActivity } from "../../../service/forge/gitea/records.ts";
import { readGiteaWebhook } from "../../../service/forge/gitea/webhook.ts";
import { hookProof, provenRepository } from "../../../service/infra/auth/hook-proof.ts";
import { hookOutputIn } from "../../../service/infra/git/probe.ts";

const [A, B, C] = ["a", "b", "c"].map((digit) => digit.repeat(40));

describe.each(["gitea", "forgejo"])("a webhook with the headers of %s", (server) => {
  const time = "2026-05-01T12:00:00+02:00";
  const repository = { id: 7, full_name: "ops/fleet", default_branch: "main", created_at: time };
  const repo = { id: 7, created: Date.parse(time), fullName: "ops/fleet", defaultBranch: "main" };
  const pull = (action, labels = null) => ({
    action,
    pull_request: { number: 3, head: { sha: A }, updated_at: time, labels },
  });
  const read = (event, payload, secret = "secret") => {
    const body = Buffer.from(JSON.stringify({ repository, sender: { login: "oncall" }, ...payload }));
    const signature = createHmac("sha256", secret).update(body).digest("hex");
    const headers = { [`x-${server}-event`]: event, [`x-${server}-signature`]: signature };
    return readGiteaWebhook("secret", (name) => headers[name], body);
  };

  test.each([
    ["head", pull("opened")],
    ["head", pull("synchronized")],
    ["reopened", pull("reopened")],
    ["relabelled", pull("label_updated", [{ name: "Rollback" }])],
    [undefined, pull("label_updated", [{ name: "bug" }])],
    [undefined, pull("label_cleared")],
  ])("has the repository looked at, and stores %s (%#)", (kind, payload) => {
    const event = kind && { kind, pull: 3, head: A, sender: "oncall", time: Date.parse(time) };
    expect(read("pull_request", payload)).toEqual({ repo, event });
  });

  test("is turned away with a wrong signature or payload, and ignored for another event", () => {
    expect(() => read("push", {}, "another")).toThrow(expect.objectContaining({ status: 401 }));
    expect(() => read("push", { ref: "refs/heads/main", before: A, after: "--help" })).toThrow(/at "after"/);
    expect(read("issues", {})).toBeUndefined();
  });
});

describe("the labelled head, by the timeline", () => {
  const entry = (type, body, login, seconds) => ({ type, body, user: { login }, created_at: seconds * 1000 });
  const label = (body = "1") => ({ ...entry("label", body, "oncall", 10), label: { name: "rollback" } });
  const push = (head, login, seconds, is_force_push = false) =>
    entry("pull_push", JSON.stringify({ is_force_push, commit_ids: [C, head] }), login, seconds);

  test.each([
    ["is the last one before it, even within a second", [push(A, "bot", 10), label(), push(B, "bot", 10)], A],
    ["is that of the last time it was added", [push(A, "bot", 1), label(), label(""), push(B, "bot", 9), label()], B],
    ["is the first one, if it was opened with the label", [label(), push(A, "oncall", 10), push(B, "bot", 11)], A],
    ["is not another's first push", [label(), push(A, "bot", 10)], undefined],
    ["is not a later first push", [label(), push(A, "oncall", 60)], undefined],
    ["is not a force push that erased the earlier ones", [label(), push(B, "oncall", 10, true)], undefined],
  ])("%s", (_, timeline, head) => {
    expect(labelInTimeline(timeline)).toEqual({ by: "oncall", time: 10_000, head });
  });
});

test("the activity list gives a branch's pushes, the first of them from nothing", () => {
  const entry = (id, ref_name, from, to) => {
    const content = to ? JSON.stringify({ HeadCommit: { Sha1: to }, CompareURL: `o/r/compare/${from}...${to}` }) : "";
    return {
      id,
      op_type: "commit_repo",
      ref_name: `refs/heads/${ref_name}`,
      content,
      act_user: { login: "east" },
      created: 5,
    };
  };
  const activity = [entry(1, "side"), entry(2, "side", C, A), entry(3, "main", C, B), entry(4, "side", A, B)];
  expect(pushesInActivity(activity, "side")).toEqual([
    { before: A, after: B, pusher: "east", time: 5 },
    { before: "", after: A, pusher: "east", time: 5 },
  ]);
});

describe("a probe's reply", () => {
  const line = (text) => (text.length + 4).toString(16).padStart(4, "0") + text;
  const reply = (said, result) =>
    Buffer.from(
      `${said.map((it) => line(`\x02${it}`)).join("")}${line(`\x01${line("unpack ok\n")}${line(`ng refs/heads/master ${result}\n`)}0000`)}0000`,
    );
  const [own, other] = ["own", "other"].map((word) => createSecretKey(Buffer.from(word.repeat(16))));

  test("names a repository only by this service's proof, however it is split", () => {
    const proof = hookProof(own, "ops/fleet");
    const said = [`${hookProof(other, "ops/other")}\n`, proof.slice(0, 30), `${proof.slice(30)}\n`];
    expect(provenRepository(own, hookOutputIn(reply(said, "pre-receive hook declined")))).toBe("ops/fleet");
    expect(provenRepository(own, said[0])).toBeUndefined();
  });

  test("is not taken for a missing hook unless the hooks ran", () => {
    expect(hookOutputIn(reply([], "failed to update ref"))).toBe("");
    expect(hookOutputIn(reply([], "missing necessary objects"))).toBeUndefined();
    expect(hookOutputIn(Buffer.from("<html>Sign in</html>"))).toBeUndefined();
  });
});

test.each([
  ["release/1.x", ["ci", "highwater/*"], "ok"],
  ["main", ["highwater/{main,prod}"], "ok"],
  ["a{b}", ["highwater/a\\{b\\}"], "ok"],
  ["a{b}", ["highwater/a{b}"], "fail"],
  ["main", ["highwater/master"], "fail"],
  ["main", ["*"], "fail"],
  ["main", null, "fail"],
])("doctor on %s, with the patterns %j, says %s", (branch, status_check_contexts, status) => {
  const protection = { protected: true, enable_status_check: true, status_check_contexts };
  expect(requiredStatus(branch, protection)).toMatchObject([{ status }]);
  expect(requiredStatus(branch, { ...protection, enable_status_check: false })).toMatchObject([{ status: "fail" }]);
});
