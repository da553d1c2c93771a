import fc from "fast-check";
import { pino } from "pino";
import { afterEach, expect, test, vi } from "vitest";
import { DecisionLog } from "../../../service/app/gate/decision-log.ts";
import { Gate } from "../../../service/app/gate/gate.ts";
import { NeedsFreshTips } from "../../../service/app/gate/session.ts";
import { RepoHandle } from "../../../service/app/history/repositories.ts";
import { runCheck } from "../../../service/cli/check/check.ts";
import { withRepository } from "../../../service/cli/local/local-repository.ts";
import { replay } from "../../../service/cli/reports/replay.ts";
import { Metrics } from "../../../service/infra/metrics/metrics.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { afterFile, highwater, scratch } from "../../support/process.ts";
import { cart, EAST, OPERATOR, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { DrawnRepo, histories } from "./drawn-history.ts";

/** Set these to draw more histories, or others. */
const { AGREEMENT_SEED = 20, AGREEMENT_RUNS = 20 } = process.env;

const database = await openDatabase({ data: scratch("agreement") });
afterFile(() => database.destroy());
afterEach(() => void vi.useRealTimers());
const metrics = new Metrics();
const gate = new Gate(new DecisionLog(database, metrics, pino({ enabled: false })), metrics);

/** What the service does for a hook's requests, with the repository's own objects in place of a mirror. */
class Hooked {
  constructor(repo, local, name) {
    Object.assign(this, { repo, local, name });
    this.restart();
  }

  restart() {
    this.handle = new RepoHandle(this.name, database, "");
  }

  async request(work) {
    const { repository, reader } = this.local;
    const view = { defaultBranch: "main", tips: this.repo.tips, knownLengths: new Map() };
    const session = { repository, reader, handle: this.handle, view, gapsFor: () => ({ whole: true }) };
    for (;;) {
      try {
        return await work(session);
      } catch (error) {
        if (!(error instanceof NeedsFreshTips)) throw error;
        view.knownLengths.set(error.branch, error.length);
      }
    }
  }

  preReceive(push) {
    return this.request(async (session) => {
      const { branches } = await gate.decide(session, await gate.stateFor(session, push), push, Infinity);
      return branches[0].findings;
    });
  }

  postReceive(push) {
    return this.request((session) => gate.catchUp(session, push, true));
  }
}

async function replayed(repo, branch) {
  let printed = "";
  const write = vi.spyOn(process.stdout, "write").mockImplementation((text, done) => {
    printed += text;
    done?.();
    return true;
  });
  await replay(branch, { directory: repo.bare, format: "jsonl" }).finally(() => write.mockRestore());
  return printed.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
}

/** Of a commit that was force-pushed away only the service knows, so its apps are left out from then on. */
function comparable(findings, forgotten = []) {
  return findings
    .filter(({ file }) => !forgotten.some((app) => file.endsWith(`/${app}.yaml`)))
    .map(({ rule, level, file, line, from, to, writer, message, retryAt }) =>
      [rule, level, file, line, from, to, writer, message, retryAt].join(" "),
    );
}

/** Gives the findings that were compared. */
async function expectAgreement(name, history) {
  vi.setSystemTime(Date.UTC(2026, 0, 1));
  const repo = await DrawnRepo.create();
  const told = new Map();
  await withRepository(repo.bare, async (local) => {
    const hooked = new Hooked(repo, local, name);
    for (const [index, action] of history.entries()) {
      vi.setSystemTime(Date.now() + action.after);
      const prepared = await repo.prepare(action);
      const { branch, old, mainline, forgotten, checked, isMerge } = prepared;
      const push = { updates: [{ branch, old, tip: mainline.at(-1).id }] };
      if (action.service === "restarts") hooked.restart();
      const findings = await hooked.preReceive(push);
      const what = `push ${index}, by ${action.route} to ${branch}`;
      if (checked) {
        const check = await runCheck(branch, checked, { directory: repo.bare, merge: isMerge });
        expect(comparable(check.findings, forgotten), `check of ${what}`).toEqual(comparable(findings, forgotten));
        const rebuilt = await new Hooked(repo, local, `${name}-${index}`).preReceive(push);
        expect(comparable(rebuilt), `a rebuilt database at ${what}`).toEqual(comparable(check.findings));
      }
      for (const { id } of mainline.filter(({ id }) => !told.has(id))) {
        told.set(id, { forgotten, findings: findings.filter(({ commit }) => commit === id) });
      }
      await repo.land(prepared);
      // If the report is lost, the next push shows that this one landed.
      if (action.choice % 3 > 0) await hooked.postReceive(push);
    }
  });
  for (const [branch, { mainline }] of repo.branches) {
    const all = await replayed(repo, branch);
    const expected = mainline.flatMap(({ id }) => comparable(told.get(id).findings, told.get(id).forgotten));
    const found = all.flatMap((finding) => comparable([finding], told.get(finding.commit)?.forgotten));
    expect(found, `replay of ${branch}`).toEqual(expected);
  }
  return [...told.values()].flatMap(({ findings, forgotten }) => comparable(findings, forgotten));
}

test("the hook, check, replay and a rebuilt database agree on drawn histories", { timeout: 900_000 }, async () => {
  const drawn = fc.sample(histories, { seed: Number(AGREEMENT_SEED), numRuns: Number(AGREEMENT_RUNS) });
  const compared = [];
  for (const [index, history] of drawn.entries()) compared.push(...(await expectAgreement(`h${index}`, history)));
  // The histories must be eventful enough for agreement to mean something.
  for (const words of [
    "downgrade warn",
    "downgrade allow",
    "hold warn",
    "flap",
    "window",
    "unpin",
    "keeps its floor",
  ]) {
    expect(compared.join("\n")).toContain(words);
  }
});

test("they agree that a bot may copy main's policy to a release branch, and no other", async () => {
  const policy = (extra = "") => ({ ".highwater.yaml": `branches: [main, release/*]\n${extra}` });
  const repo = await Repo.guarded(await Service.start(), { ...cart("1.2.0"), ...policy() });
  await repo.pushPasses(OPERATOR, ["HEAD:refs/heads/release/1"]);
  await repo.accepts(OPERATOR, policy("window: 1m\n"));
  const rulesOfCheck = async (base, ...args) => {
    const { stdout } = await highwater(["check", base, "HEAD", "-C", repo.work, "--format", "json", ...args]);
    return JSON.parse(stdout).findings.map(({ rule }) => rule);
  };

  await repo.git(["checkout", "-q", "-b", "work", "origin/release/1"]);
  await repo.git(["merge", "-q", "--no-ff", "-m", "Merge main", "origin/main"], EAST);
  const release = await repo.git(["rev-parse", "origin/release/1"]);
  expect(await rulesOfCheck("origin/release/1")).toEqual([]);
  expect(await rulesOfCheck("origin/release/1", "--merge")).toEqual([]);
  expect(await rulesOfCheck("origin/release/1", "--default-branch", release)).toEqual(["policy"]);
  // A mistyped name is an error even where no commit edits the policy.
  const mistyped = await highwater(["check", "HEAD", "HEAD", "-C", repo.work, "--default-branch", "mian"]);
  expect(mistyped).toMatchObject({ status: 2, stdout: expect.stringContaining("mian") });
  await repo.pushPasses(EAST, ["HEAD:release/1"]);
  expect(await highwater(["replay", "release/1", "-C", repo.bare, "--format", "jsonl"])).toMatchObject({
    status: 0,
    stdout: "",
  });

  // The branch that is checked out is not thereby the default one.
  await repo.commit(EAST, policy("mode: warn\n"));
  expect(await rulesOfCheck("origin/release/1")).toEqual(["policy"]);
  await repo.pushFails("policy", EAST, ["HEAD:release/1"]);

  // On main itself, an earlier policy is no copy, whether the base is named or not.
  await repo.commit(EAST, policy());
  for (const base of ["origin/main", "HEAD~"]) expect(await rulesOfCheck(base)).toEqual(["policy"]);
  await repo.pushFails("policy", EAST);
});
