import { join } from "node:path";
import { expect, test } from "vitest";
import { configure, runHook, writeScript } from "../../support/hook.ts";
import { eventually } from "../../support/process.ts";
import { cart, EAST, OPERATOR, pushedBy, Repo, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { Api } from "./support.ts";

const service = await Service.start();
const api = await Api.of(service);

async function fleet(repository, policy) {
  const files = { ...cart("1.2.0"), ...search("2.0.0") };
  const repo = await Repo.guarded(service, files, { policy, install: ["--name", repository] });
  return { repo, decisions: (query) => api.list("/decisions", { repository, ...query }) };
}

test.concurrent("a decision is stored as it was made, and a later policy alters nothing", async () => {
  const { repo, decisions } = await fleet("as-made", "window: off\n");
  const [base, policyVersion] = (await repo.git(["rev-parse", "HEAD", "HEAD:.highwater.yaml"])).split("\n");
  const commit = await repo.commit(WEST, { ...cart("1.1.0"), ...search("2.1.0") });
  await repo.pushFails("downgrade", pushedBy(WEST, "west-key"));
  await repo.accepts(EAST, cart("1.3.0"));
  await eventually("it landed", async () => (await decisions())[0].landed);
  const before = await decisions();
  expect(before).toMatchObject([
    { verdict: "accept", landed: true, findings: [], changes: [{ from: "1.2.0", to: "1.3.0" }], heldUp: [] },
    {
      ...{ verdict: "refuse", source: "hook", branch: "main", landed: false, count: 1, base, commit, policyVersion },
      writer: { ...WEST, pusher: "west-key", automation: true },
      findings: [{ rule: "downgrade", level: "refuse", file: "cart.yaml", from: "1.2.0", to: "1.1.0" }],
      changes: [],
      heldUp: [{ file: "search.yaml", from: "2.0.0", to: "2.1.0" }],
    },
  ]);
  await repo.accepts(OPERATOR, { ".highwater.yaml": "mode: warn\npeople: ['*']\n" });
  await repo.accepts(WEST, cart("1.1.0"));
  const [warned, , ...after] = await decisions();
  expect(after).toEqual(before);
  expect(warned).toMatchObject({ verdict: "accept", findings: [{ level: "warn" }] });
  expect(warned.policyVersion).toBe(await repo.git(["rev-parse", "HEAD:.highwater.yaml"]));
  expect(await api.get(`/decisions/${before[1].id}`)).toEqual(before[1]);
});

test.concurrent("an accepted push that lost the ref did not land, whether judged before the winner or after", async () => {
  const { repo, decisions } = await fleet("lost");
  const base = await repo.git(["rev-parse", "HEAD"]);
  writeScript(join(repo.bare, "hooks/update"), 'test "$HIGHWATER_PUSHER" != loser');
  const loser = await repo.commit(WEST, cart("1.4.0"));
  await repo.pushPasses(WEST, ["HEAD:refs/heads/side"]);
  expect((await repo.push(pushedBy(WEST, "loser"))).status).not.toBe(0);
  expect(await decisions()).toMatchObject([{ verdict: "accept", landed: null }]);
  await repo.reset();
  await repo.accepts(EAST, cart("1.3.0"));
  await eventually("it landed", async () => (await decisions())[0].landed);
  expect((await runHook(repo, base, loser)).status).toBe(0);
  expect((await decisions()).map((it) => [it.verdict, it.landed])).toEqual([
    ["accept", false],
    ["accept", true],
    ["accept", false],
  ]);
});

test.concurrent("retries with new commit ids are counted, until the writer gets through", async () => {
  const { repo, decisions } = await fleet("repeats");
  for (const n of [1, 2, 3]) await repo.refuses("downgrade", WEST, cart("1.1.0"), { message: `Try ${n}` });
  await repo.refuses("downgrade", EAST, cart("1.1.0"));
  await repo.accepts(WEST, search("2.1.0"));
  await repo.refuses("downgrade", WEST, cart("1.1.0"));
  const refusals = await decisions({ verdict: "refuse" });
  expect(refusals.map((it) => `${it.writer.name} ${it.count}`)).toEqual(["flux-west 1", "flux-east 1", "flux-west 3"]);
  expect(refusals[2].lastTime > refusals[2].time).toBe(true);
  expect(await decisions({ since: refusals[2].lastTime, until: refusals[2].lastTime })).toEqual([refusals[2]]);
  expect((await api.list("/writers", { repository: "repeats" }))[0]).toMatchObject({ accepted: 1, refused: 4 });
});

test.concurrent("refusals of other digests of one tag are no repeats, and each keeps its digests", async () => {
  const { repo, decisions } = await fleet("digests");
  const [a, b, c] = ["a", "b", "c"].map((digit) => `sha256:${digit.repeat(64)}`);
  for (const digest of [a, b, c]) await repo.accepts(EAST, cart(`latest@${digest}`));
  for (const digest of [a, b]) await repo.refuses("flap", EAST, cart(`latest@${digest}`));
  const refusals = await decisions({ verdict: "refuse" });
  expect(refusals.map(({ findings }) => findings[0])).toMatchObject(
    [b, a].map((digest) => ({ fromDigest: c, digest })),
  );
});

test.concurrent("a push over a limit is stored as undecided, and did not land", async () => {
  const { repo, decisions } = await fleet("undecided");
  const commit = `commit refs/heads/long\ncommitter ${EAST.name} <${EAST.email}> 1700000000 +0000\ndata 0\n`;
  await repo.git(["fast-import", "--quiet"], EAST, {
    input: `${commit}from refs/heads/main\n${commit.repeat(10_000)}`,
  });
  configure(repo, { deadline_ms: 100_000 });
  await repo.pushFails("undecided", pushedBy(EAST, "east-key"), ["long:main"]);
  expect(await decisions()).toMatchObject([
    { verdict: "undecided", landed: false, message: expect.stringContaining("10,000"), writer: { pusher: "east-key" } },
  ]);
});

test.concurrent("--retention deletes decisions, and keeps the floors", async () => {
  const brief = await Service.start({ args: ["--retention", "2s"] });
  const [viewer, repo] = await Promise.all([Api.of(brief), Repo.guarded(brief, cart("1.2.0"))]);
  await repo.accepts(EAST, cart("1.3.0"));
  expect(brief.log).toContain('"verdict":"accept"');
  await eventually("it is deleted", async () => (await viewer.list("/decisions")).length === 0);
  await repo.refuses("downgrade", EAST, cart("1.2.0"));
});
