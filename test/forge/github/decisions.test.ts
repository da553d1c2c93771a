import { expect, test } from "vitest";
import { Api } from "../../server/api/support.ts";
import { GitHub } from "../../support/github.ts";
import { HostedRepo } from "../../support/github-repo.ts";
import { cart, EAST, OPERATOR, WEST } from "../../support/repo.ts";

test("a check, and a push that had landed, are stored as decisions", async () => {
  const github = await GitHub.start();
  const api = await Api.of(await github.serve(), "--host", "github");
  const repo = await HostedRepo.on(github, cart("1.2.0"));
  await repo.push(OPERATOR, { "README.md": "Fleet\n" });
  await repo.settled();
  const pull = await repo.propose(EAST, cart("1.1.0"));
  const { output, annotations } = await pull.check();
  for (const text of [output.summary, annotations[0].message]) expect(text).toMatch(/was set .* earlier by operator/);
  expect(await api.filled("/decisions", { writer: EAST.name })).toMatchObject([
    { source: "check", verdict: "refuse", commit: pull.head, pullRequest: pull.number, landed: null },
  ]);
  await repo.push(WEST, cart("1.0.0"));
  expect(await api.filled("/decisions", { writer: WEST.name })).toMatchObject([
    { source: "landed", verdict: "refuse", landed: true, findings: [{ rule: "downgrade", to: "1.0.0" }] },
  ]);
});
