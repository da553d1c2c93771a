import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeSteps, readPushed } from "../../../service/app/gate/judge-commits.ts";
import { withRepository } from "../../../service/cli/local/local-repository.ts";
import { historyOf } from "../../../service/core/ledger/ledger.ts";
import { policyInForce } from "../../../service/core/policy-file/in-force.ts";
import { EAST, OPERATOR, Repo, WEST } from "../../support/repo.ts";
import { component, deployment, kustomization, WEB } from "./overlay-support.ts";

const of = fc.constantFrom;
const [app, tag] = [of("cart", "mail", "pay"), of("1.0.0", "1.1.0", "1.2.0", "1.3.0", "2.0.0", "abc1234")];
const place = of("a.yaml", "b.yaml", "c/d.yaml", "c/*.yaml", "e.yaml");
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const part = (name, fields) => fc.record({ name, fields: fc.record(fields) });

/** An edit sets some fields of one part of the repository. */
const edit = weighted(
  [8, part(app, { tag })],
  [3, part(app, { file: fc.option(place, { nil: undefined, freq: 5 }) })],
  [1, part(app, { marker: of(undefined, "one", "two") })],
  [2, part(of("one", "two"), { range: of("<1.2.0", "<2.0.0", "*"), file: of("p.yaml", "q/r.yaml") })],
  [3, part(of("prod", "common", "base"), { tag })],
  [2, part(of("base"), { image: of(WEB, "ghcr.io/acme/site") })],
  [1, part(of("middle"), { newName: of(undefined, "ghcr.io/acme/other") })],
  [1, part(of("policy"), { text: of("hold: 1h", "throttle: 30m", "{window: 30m, windowScope: branch}", "hold: [") })],
);
const commit = fc.record({
  edits: fc.array(edit, { minLength: 1, maxLength: 2 }),
  who: of(EAST, WEST, EAST, OPERATOR),
  message: of("Update", "Update", "Update", "Go back\n\nRollback: it crashes"),
  minutesAgo: of(5000, 5000, 5000, 5000, 5000, 5000, 5000, 10),
});

const START = {
  cart: { file: "a.yaml", tag: "1.1.0", marker: "one" },
  mail: { file: "b.yaml", tag: "1.1.0" },
  pay: { file: "e.yaml", tag: "1.1.0" },
  one: { file: "p.yaml", range: "*" },
  two: { file: "p.yaml", range: "*" },
  base: { image: WEB, tag: "1.0.0" },
  middle: {},
  prod: { tag: "1.2.0" },
  common: { tag: "1.2.0" },
  policy: { text: "hold: 1h" },
};

function filesOf({ cart, mail, pay, one, two, base, middle, prod, common, policy }) {
  const files = {
    ".highwater.yaml": policy.text,
    "base/web.yaml": deployment("web", { web: `${base.image}:${base.tag}` }),
    ...kustomization("base", { resources: ["web.yaml"] }),
    ...kustomization("middle", { resources: ["../base"], images: [{ name: WEB, newName: middle.newName }] }),
    ...kustomization("prod", { resources: ["../middle"], images: [{ name: WEB, newTag: prod.tag }] }),
    ...kustomization("test", { resources: ["../base"], components: ["../common"] }),
    ...component("common", { images: [{ name: WEB, newTag: common.tag }] }),
  };
  const add = (file, kind, name, spec) => {
    if (file) files[file] = `${files[file] ?? ""}---\nkind: ${kind}\nmetadata: {name: ${name}}\nspec:\n  ${spec}\n`;
  };
  for (const [name, { file, tag, marker }] of Object.entries({ cart, mail, pay })) {
    add(
      file,
      "Pod",
      name,
      `image: ghcr.io/acme/${name}:${tag}${marker ? ` # {"$imagepolicy": "flux:${marker}"}` : ""}`,
    );
  }
  for (const [name, { file, range }] of Object.entries({ one, two })) {
    add(file, "ImagePolicy", name, `policy: {semver: {range: "${range}"}}`);
  }
  return files;
}

function importStream(branch, commits) {
  const state = structuredClone(START);
  const data = (text) => `data ${text.length}\n${text}\n`;
  return commits.map(({ edits, who, message, minutesAgo }) => {
    for (const { name, fields } of edits) Object.assign(state[name], fields);
    const files = Object.entries(filesOf(state)).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`);
    const committer = `committer ${who.name} <${who.email}> ${Math.floor(Date.now() / 1000) - minutesAgo * 60} +0000`;
    return `commit refs/heads/${branch}\n${committer}\n${data(message)}deleteall\n${files.join("")}`;
  });
}

/** The verdict, and everything that the changed pins went through before. */
async function judged(ledger, steps, time) {
  const { policy } = policyInForce(ledger.policy);
  const { findings, passing } = await judgeSteps({ ledger, policy, sources: {} }, structuredClone(steps), { time });
  const past = structuredClone(steps).flatMap((step) => ledger.fork().append(step).events.flatMap(historyOf));
  const events = past.map(({ step, pin, deleted, selector }) => [step.commit, pin, deleted, selector?.editor.commit]);
  return { findings, passing, events };
}

test("an excerpt from git gives the verdict of the whole history", async () => {
  const histories = fc.sample(fc.array(commit, { minLength: 30, maxLength: 30 }), { seed: 1, numRuns: 12 });
  const repo = await Repo.create();
  const input = histories.flatMap((commits, index) => importStream(`h${index}`, commits)).join("");
  await repo.git(["fast-import", "--quiet"], OPERATOR, { input });
  const [rules, options] = [new Set(), { whole: true, customPins: [] }];
  let shorter = 0;
  await withRepository(repo.work, async (local) => {
    const source = { repository: local.repository, reader: local.reader, gapsFor: () => options };
    for (const index of histories.keys()) {
      const ids = (await repo.git(["rev-list", "--reverse", `h${index}`])).split("\n");
      const all = await local.ledgerOf({ tip: ids.at(-1) }, options);
      for (let length = ids.length - 6; length < ids.length; length++) {
        const [tip, time] = [ids[length - 1], Date.now()];
        const steps = await readPushed(source, tip, ids[length], []);
        const excerpt = await local.excerptFor(steps, { tip }, options);
        const expected = await judged(all.fork(length), steps, time);
        expect(await judged(excerpt, steps, time), `h${index}, commit ${length}`).toEqual(expected);
        for (const { rule } of expected.findings) rules.add(rule);
        if (excerpt.length < length / 2) shorter++;
      }
    }
  });
  expect([...rules]).toEqual(expect.arrayContaining(["downgrade", "hold", "throttle", "window"]));
  expect(shorter).toBeGreaterThan(10);
}, 120_000);
