import { expect, test } from "vitest";
import { readPushed } from "../../../service/app/gate/judge-commits.ts";
import { withRepository } from "../../../service/cli/local/local-repository.ts";
import { registryNameOf } from "../../../service/core/evidence/reference.ts";
import { Ledger } from "../../../service/core/ledger/ledger.ts";
import { addMentions, joinParts, partsOf, TopicSearch } from "../../../service/core/ledger/topics.ts";
import { OPERATOR, Repo } from "../../support/repo.ts";
import { BOT, PERSON, Story } from "../../support/story.ts";

const object = (kind, name, spec) => `kind: ${kind}\nmetadata: {name: ${name}}\nspec: {${spec}}\n`;
const pins = (tag) => ({
  "values.yaml": `tag: ${tag} # {"$imagepolicy": "apps:web:tag"}\n`,
  "release.yaml": object(
    "HelmRelease",
    "edge",
    `chart: {spec: {chart: edge, version: ${tag}, sourceRef: {kind: HelmRepository, name: own}}}`,
  ),
});

/** Each object has a commit of its own, so that an excerpt has it only by looking for it. */
const HISTORY = [
  { "scan.yaml": object("ImageRepository", "scan", "image: old.io/site") },
  { "scan.yaml": object("ImageRepository", "scan", "image: r.io/site") },
  { "policy.yaml": object("ImagePolicy", "web", "imageRepositoryRef: {name: scan}") },
  { "source.yaml": object("HelmRepository", "own", "type: oci, url: 'oci://r.io/charts'") },
  { "other.yaml": object("ImageRepository", "other", "image: r.io/other") },
  pins("1.0.0"),
];

function expectNames(excerpt, { changes }) {
  expect(changes.map(({ after }) => registryNameOf(after, excerpt)).sort()).toEqual(["r.io/charts/edge", "r.io/site"]);
  expect(excerpt.named("other")).toBeUndefined();
}

test("an excerpt from git has the Flux objects that name a pin's image or chart", async () => {
  const repo = await Repo.create();
  for (const files of [...HISTORY, pins("1.1.0")]) await repo.commit(OPERATOR, files);
  const [tip, pushed] = (await repo.git(["rev-parse", "HEAD~", "HEAD"])).split("\n");
  const options = { whole: true, customPins: [] };
  await withRepository(repo.work, async (local) => {
    const steps = await readPushed({ ...local, gapsFor: () => options }, tip, pushed, []);
    expectNames(await local.excerptFor(steps, { tip }, options), steps[0]);
  });
});

test("so has an excerpt by topic", () => {
  const [story, mentions, search, parts] = [new Story(), new Map(), new TopicSearch(), []];
  for (const files of HISTORY) addMentions(mentions, story.lands(PERSON, files).ledger.last);
  const pushed = story.step(BOT, pins("1.1.0"));
  search.want(pushed);
  for (let topics = search.next(); topics.length > 0; topics = search.next()) {
    parts.push(...topics.flatMap((topic) => [...partsOf(topic, mentions.get(topic))]));
    for (const { step } of parts) search.learn(step);
  }
  const excerpt = new Ledger();
  for (const step of joinParts(parts)) excerpt.append(step);
  expectNames(excerpt, pushed);
});
