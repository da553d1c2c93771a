import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { prepareJudge } from "../service/app/gate/prepare-judge.ts";
import { mainline } from "../service/app/history/mainline.ts";
import { withRepository } from "../service/cli/local/local-repository.ts";
import { verdictOf } from "../service/core/judge/finding.ts";
import { Ledger } from "../service/core/ledger/ledger.ts";
import { asPushed } from "../service/core/ledger/step.ts";
import { policyInForce } from "../service/core/policy-file/in-force.ts";
import { RULE_IDS } from "../service/core/rules/index.ts";
import { ROOT } from "./support/process.ts";
import { Repo } from "./support/repo.ts";

const read = (page) => readFileSync(join(ROOT, page), "utf8");
const withoutFences = (text) => text.replace(/^ *```[\s\S]*?^ *```/gm, "");
const docs = readdirSync(join(ROOT, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

function linksIn(text) {
  const prose = withoutFences(text).replace(/`[^`\n]*`/g, "");
  const targets = [...prose.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)/gm)].map((it) => it[1] ?? it[2]);
  return targets.filter((target) => !/^[a-z]+:/i.test(target));
}

function anchorsIn(page) {
  return [...withoutFences(read(page)).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

describe("links", () => {
  test.each(["README.md", ...docs])("those of %s resolve", (page) => {
    const broken = linksIn(read(page)).filter((link) => {
      const [path, anchor] = link.split("#");
      const target = path ? relative(ROOT, join(ROOT, dirname(page), decodeURI(path))) : page;
      return !existsSync(join(ROOT, target)) || (anchor && !anchorsIn(target).includes(anchor));
    });
    expect(broken).toEqual([]);
  });

  test("the README's table lists every page", () => {
    const rows = read("README.md").match(/^\|.*/gm);
    expect(linksIn(rows.join("\n"))).toEqual(expect.arrayContaining(docs));
  });
});

const HEADER = "| Time | Writer | Pushes | Result |";
const examples = read("docs/rules.md")
  .split(/^#+ /m)
  .flatMap((text) =>
    text
      .split("\n\n")
      .filter((block) => block.startsWith(HEADER))
      .map((table) => ({
        title: text.split("\n")[0],
        policy: /^With the policy `(.*)`:$/m.exec(text)?.[1],
        rows: table
          .trim()
          .split("\n")
          .slice(2)
          .map((row) => row.slice(2, -2).split(" | ")),
      })),
  );

const manifest = (tag) => `kind: Pod\nspec:\n  image: ghcr.io/acme/web:${tag} # {"$imagepolicy": "apps:web"}\n`;
const imagePolicy = (range) => `apiVersion: image.toolkit.fluxcd.io/v1
kind: ImagePolicy
metadata: {name: web, namespace: apps}
spec:
  policy:
    semver: {range: "${range}"}
`;

const PUSHES = [
  [/^`([^`]+)`(?: with `(.+)`)?$/, (tag, line = "") => [{ "web.yaml": manifest(tag) }, `Update\n\n${line}`]],
  [/^the policy `(.+)`$/, (text) => [{ ".highwater.yaml": text }]],
  [/^the ImagePolicy range `(.+)`$/, (range) => [{ "image-policy.yaml": imagePolicy(range) }]],
  [/^broken YAML$/, () => [{ "web.yaml": 'kind: Pod\nspec: {image: "ghcr.io/acme/web:\n' }]],
];

function commitFor(words) {
  const known = PUSHES.find(([pattern]) => pattern.test(words));
  if (!known) throw new Error(`An example pushes "${words}". Add that to PUSHES.`);
  return known[1](...known[0].exec(words).slice(1));
}

function resultOf(findings) {
  if (findings.length === 0) return "passes";
  const words = findings.map(({ level, rule }) =>
    level === "allow" ? "declared" : `${level === "warn" ? "warning" : "refused"}: \`${rule}\``,
  );
  return [...new Set(words)].join(", ");
}

/** Makes each row a real commit and judges it as a push at the row's time. Gives the rows with the judge's results. */
async function play({ policy, rows }) {
  const repo = await Repo.create();
  const ledger = new Ledger();
  const refusedSince = new Map();
  const played = [];
  await withRepository(repo.work, async ({ repository, reader }) => {
    for (const [clock, name, words] of rows) {
      const [files, message] = commitFor(words);
      if (policy && !ledger.tip) files[".highwater.yaml"] = policy;
      const tip = await repo.commit({ name, email: `${name}@example.test` }, files, { message });
      const time = Date.UTC(2025, 0, 1, ...clock.split(":").map(Number));
      const hops = await mainline(repository, ledger.tip, tip);
      const pushed = [];
      for await (const steps of reader.stream(repository, hops, { final: true, customPins: [] })) {
        pushed.push(...asPushed(steps, { time }));
      }
      const sources = { refusedSince: async () => ({ known: true, value: refusedSince }) };
      const judge = await prepareJudge({ ledger, policy: policyInForce(ledger.policy).policy, sources }, pushed);
      const { findings, steps, waitKeys } = ledger.tip
        ? judge.judgePush(pushed)
        : { findings: [], steps: pushed, waitKeys: [] };
      for (const key of waitKeys) if (!refusedSince.has(key)) refusedSince.set(key, time);
      if (verdictOf(findings) === "refuse") await repo.git(["reset", "-q", "--hard", ledger.tip]);
      else for (const step of steps) ledger.append(step);
      played.push([clock, name, words, resultOf(findings)]);
    }
  });
  return played;
}

describe("the examples in rules.md", () => {
  test.each(examples)("$title", async (example) => {
    expect(await play(example)).toEqual(example.rows);
  });

  test.each(RULE_IDS)("show %s refusing, under its own heading", (rule) => {
    const results = examples.find(({ title }) => title === `\`${rule}\``)?.rows.map((row) => row[3]);
    expect(results).toContain(`refused: \`${rule}\``);
  });
});
