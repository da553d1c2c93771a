import { RepoEvidence } from "../../service/app/evidence/repo-evidence.ts";
import { evidenceSource, prepareJudge } from "../../service/app/gate/prepare-judge.ts";
import { withLabel } from "../../service/app/gate/rollback-label.ts";
import { mainline } from "../../service/app/history/mainline.ts";
import { withRepository } from "../../service/cli/local/local-repository.ts";
import { NO_ACTIONS } from "../../service/core/actions/types.ts";
import { verdictOf } from "../../service/core/judge/finding.ts";
import { Ledger } from "../../service/core/ledger/ledger.ts";
import { asPushed } from "../../service/core/ledger/step.ts";
import { policyInForce } from "../../service/core/policy-file/in-force.ts";
import { finish } from "../../service/core/work.ts";
import { Repo } from "./repo.ts";

const SETTING = /^With the policy `(?<policy>.*?)`(?: and a registry that (?<registry>has `.*`|is down))?:$/;
const HEADER = "| Time | Writer | Pushes | Result |";

/** The tables of pushes in a page, each with its heading and with the policy that the paragraph before it gives. */
export function examplesIn(page) {
  return page.split(/^#+ /m).flatMap((section) =>
    section.split("\n\n").flatMap((block, index, blocks) => {
      if (!block.startsWith(HEADER)) return [];
      const [, , ...rows] = block.trim().split("\n");
      return {
        title: section.split("\n")[0],
        ...SETTING.exec(blocks[index - 1])?.groups,
        rows: rows.map((row) => row.slice(2, -2).split(" | ")),
      };
    }),
  );
}

const manifest = (version) => `kind: Pod\nspec:\n  image: ghcr.io/acme/web${version} # {"$imagepolicy": "apps:web"}\n`;
const web = (tag) => ({ "web.yaml": manifest(`:${tag}`) });
const imagePolicy = (range) => `apiVersion: image.toolkit.fluxcd.io/v1
kind: ImagePolicy
metadata: {name: web, namespace: apps}
spec:
  policy:
    semver: {range: "${range}"}
`;

const FILES = [
  [/^`([^`]+)`$/, web],
  [/^`([^`]+)` and api `([^`]+)`$/, (tag, api) => ({ ...web(tag), "api.yaml": `image: ghcr.io/acme/api:${api}\n` })],
  [/^`([^`]+)` to (staging|prod)$/, (tag, stage) => ({ [`${stage}/web.yaml`]: manifest(`:${tag}`) })],
  [/^`([^`]+)` to both$/, (tag) => ({ "staging/web.yaml": manifest(`:${tag}`), "prod/web.yaml": manifest(`:${tag}`) })],
  [/^the policy `(.+)`$/, (text) => ({ ".highwater.yaml": text })],
  [/^the ImagePolicy range `(.+)`$/, (range) => ({ "image-policy.yaml": imagePolicy(range) })],
  [/^broken YAML$/, () => ({ "web.yaml": 'kind: Pod\nspec: {image: "ghcr.io/acme/web:\n' })],
  [/^an empty file$/, () => ({ "web.yaml": "" })],
  [/^a digest and no tag$/, () => ({ "web.yaml": manifest(`@sha256:${"a".repeat(64)}`) })],
];

const ROUTE = /(?:by (?<way>force|merge), from `(?<from>.+?)`: |by a pull request .* at `(?<labelled>.+?)`: )?/;
const MESSAGE = /(?: with `(?<line>.+)`| under the subject `(?<subject>.+)`|(?<unjudged>, round the gate))?/;
const PUSH = new RegExp(`^${ROUTE.source}(?<what>.+?)${MESSAGE.source}$`);

function filesFor(words) {
  const known = FILES.find(([pattern]) => pattern.test(words));
  if (!known) throw new Error(`An example pushes "${words}". Add that to FILES.`);
  return known[1](...known[0].exec(words).slice(1));
}

function resultOf(findings) {
  if (findings.length === 0) return "passes";
  const words = findings.map(({ level, rule }) =>
    level === "allow" ? "declared" : `${level === "warn" ? "warning" : "refused"}: \`${rule}\``,
  );
  return [...new Set(words)].join(", ");
}

/** Makes a row's commits on top of `base`. Gives the new tip and, for a labelled pull request, the labelled commit. */
async function commitRow(repo, base, writer, push, otherFiles) {
  const { way, from, labelled, what, line = "", subject = "Update" } = push;
  const message = `${subject}\n\n${line}`.replace("<the last id>", base).replace("<an unknown id>", "f".repeat(40));
  const commit = () => repo.commit(writer, { ...filesFor(what), ...otherFiles }, { message });
  if (!way && !labelled) return { tip: await commit() };
  const labelledHead = labelled && (await repo.commit(writer, web(labelled), { message: "Labelled" }));
  const start = from ? (await repo.git(["log", "--format=%H", `-Sweb:${from}`])).split("\n").at(-1) : base;
  await repo.git(["reset", "-q", "--hard", start]);
  const head = await commit();
  if (way === "force") return { tip: head };
  await repo.git(["reset", "-q", "--hard", base]);
  await repo.git(["merge", "-q", "--no-ff", "--no-edit", "-X", "theirs", head], writer);
  return { tip: await repo.git(["rev-parse", "HEAD"]), labelledHead };
}

/** `registry` is "is down", or "has" and a list of tags. */
function evidenceFrom(registry) {
  const tags = registry?.match(/\d[\d.]*/g);
  const digest = async (_, tag) => {
    if (!tags) return { outcome: "unknown", cause: "it is down" };
    return tags.includes(tag) ? { outcome: "present", value: "" } : { outcome: "absent" };
  };
  const outside = { registries: { allowsAny: registry !== undefined, allows: () => true, digest } };
  return evidenceSource(new RepoEvidence(outside), {});
}

/** Makes each row a real commit and judges it as a push at the row's time. Gives the rows with the judge's results. */
export async function play({ policy: policyText, registry, rows }) {
  const repo = await Repo.create();
  const ledger = new Ledger();
  const refusedSince = new Map();
  const evidence = evidenceFrom(registry);
  const played = [];
  let locks = [];
  await withRepository(repo.work, async ({ repository, reader }) => {
    const source = { repository, reader, gapsFor: () => ({ whole: true }) };
    for (const [clock, who, words] of rows) {
      const time = Date.UTC(2025, 0, 1, ...clock.split(":").map(Number));
      const [, command, target] = /^nothing, but runs `(lock|unlock) (.+)`$/.exec(words) ?? [];
      if (command) {
        locks = command === "lock" ? [{ target: { name: target }, by: who, reason: "", time, since: time }] : [];
        played.push([clock, who, words, `${command}ed`]);
        continue;
      }
      const [base, push, [name, merger]] = [ledger.tip, PUSH.exec(words).groups, who.split(", merged by ")];
      const policyFile = policyText && !base && { ".highwater.yaml": policyText };
      const writer = { name, email: `${name}@example.test` };
      const { tip, labelledHead } = await commitRow(repo, base, writer, push, policyFile);
      const { policy } = policyInForce(ledger.policy);
      const read = await reader.read(repository, await mainline(repository, { base, tip }), {
        whole: true,
        customPins: [],
      });
      let pushed = asPushed(read, { time, pusher: merger ?? name, merged: merger && true });
      if (labelledHead) {
        pushed = await withLabel(source, pushed, policy, {
          base,
          head: tip,
          label: { by: "oncall", head: labelledHead },
        });
      }
      const actions = async () => ({ known: true, value: { ...NO_ACTIONS, locks } });
      const sources = { evidence, actions, refusedSince: async () => ({ known: true, value: refusedSince }) };
      const judge = await prepareJudge({ ledger, policy, sources }, pushed);
      const { findings, steps, waitKeys } =
        base && !push.unjudged ? finish(judge.judgingPush(pushed)) : { findings: [], steps: pushed, waitKeys: [] };
      for (const key of waitKeys) if (!refusedSince.has(key)) refusedSince.set(key, time);
      if (verdictOf(findings) !== "accept") await repo.git(["reset", "-q", "--hard", base]);
      else for (const step of steps) ledger.append(step);
      played.push([clock, who, words, resultOf(findings)]);
    }
  });
  return played;
}
