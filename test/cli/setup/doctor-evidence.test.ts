import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { configure, standIn, tokenOf } from "../../support/hook.ts";
import { highwater, run, scratch } from "../../support/process.ts";
import { TestRegistry } from "../../support/registry.ts";
import { cart, OPERATOR, Repo, search } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { doctorSays } from "./plain-support.ts";

const [registry, broken, barred] = await Promise.all([1, 2, 3].map(() => TestRegistry.start()));
const [allowed, elsewhere] = [scratch("sources"), scratch("sources")];
const service = await Service.start({
  args: ["--allow-source", `${allowed}/*`, "--allow-registry", `${registry.host},${broken.host}`],
});
const says = (repo) => doctorSays(repo, "evidence");
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
const images = (...values) => Object.fromEntries(values.map((value, index) => [`${index}.yaml`, `image: ${value}\n`]));

/** Gives the id of the new source's commit. */
async function sourceAt(folder, name) {
  const source = await Repo.create();
  const commit = await source.past(OPERATOR, { "main.js": name });
  await source.git(["clone", "-q", "--bare", ".", join(folder, `${name}.git`)]);
  return commit;
}

describe.concurrent("doctor's check of evidence", () => {
  test("is silent where no source or registry plays a part", async () => {
    expect(await says(await Repo.guarded(service, { ...cart("1.2.0"), ...search("build-48151623") }))).toEqual([]);
  });

  test("tells of each source, with its name filled in", async () => {
    const [web, api] = [await sourceAt(allowed, "web"), await sourceAt(elsewhere, "api")];
    const policy = `sources:
- {repository: "${allowed}/{name}.git", images: ["acme/*"]}
- {repository: "${elsewhere}/api.git", images: ["other/*"]}
- {repository: "${allowed}/old-{name}.git", paths: [nowhere]}
`;
    const files = images(`acme/web:${web}`, "acme/web:9f2c1ab", "acme/gone:4e7d0c3", `other/api:${api}`, "acme/db:1.2");
    const repo = await Repo.guarded(service, files, { policy });
    expect(await says(repo)).toEqual(
      matching(
        /^fail .*api\.git, which is not allowed.*--allow-source/,
        /^ok The service can fetch .*web\.git.* 1 of 2/,
        /^fail .*cannot fetch .*gone\.git: there is no such repository/,
        /^warn Did not try .*old-\{name\}/,
        /^warn Neither a source nor this repository has the hash of 1 pin/,
      ),
    );
    expect(await highwater(["doctor", repo.bare])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("1.yaml:1  acme/web  9f2c1ab"),
    });
  });

  test("finds the repository's own hashes, and leaves out pins that are to have no order", async () => {
    const repo = await Repo.create(service);
    const commit = await repo.past(OPERATOR, { "main.js": "" });
    await repo.past(OPERATOR, { ...cart(commit), ...search("9f2c1ab") });
    await repo.guard({ policy: "overrides: [{paths: [search.yaml], order: none}]\n" });
    expect(await says(repo)).toEqual(matching(/^ok This repository itself has the hash of 1 pin/));
  });

  test("takes a hash from an image's revision", async () => {
    const digest = registry.push("acme/labelled", "main", { revision: await sourceAt(allowed, "labelled") });
    const policy = `sources: [{repository: "${allowed}/{name}.git"}]\n`;
    const repo = await Repo.guarded(service, images(`${registry.image("acme/labelled")}:main@${digest}`), { policy });
    expect(await says(repo)).toEqual(matching(/^ok .*labelled\.git.* 1 of 1/, /^ok The service finds 1 /));
  });

  test("tells a value that is there from one that is absent, and from no answer", async () => {
    registry.push("acme/web", "1.2.0");
    broken.failure = 401;
    const [web, api] = [registry.image("acme/web"), broken.image("acme/api")];
    const repo = await Repo.guarded(service, images(`${web}:1.2.0`, `${web}:1.3.0`, `${api}:1.0.0`, "nginx:1.27.0"));
    expect(await says(repo)).toEqual(
      matching(/^ok .*finds 1 of the pins' 2 values/, /^warn .* lacks 1 of/, /^fail .*no answer/, /^ok Not allowed/),
    );
    const { stdout } = await highwater(["doctor", repo.bare]);
    for (const detail of [`${web}:1.3.0\n`, `${api}:1.0.0: `, " docker.io\n"]) expect(stdout).toContain(detail);
  });

  test.each(["missing: refuse", "withdrawn: allow", "order: built", "evidence: required"])(
    "warns of %s for a registry that is not allowed, and does not ask it",
    async (setting) => {
      const files = images(`${barred.image("acme/web")}:1.2.0`, "nginx:1.27.0");
      const repo = await Repo.guarded(service, files, { policy: `overrides: [{paths: [0.yaml], ${setting}}]\n` });
      expect(await says(repo)).toEqual(matching(`^warn The policy has "${setting}".*--allow-registry ${barred.host}`));
      expect(barred.requests).toEqual([]);
    },
  );

  test.each([
    ["an older service", ({ triesEvidence: _, ...facts }) => facts, []],
    ["a proxy that passes only /hook", (facts) => facts, [/^warn Did not try .* The answer was HTTP 404/]],
  ])("is not made with %s", async (_, change, expected) => {
    const repo = await Repo.guarded(service, cart("9f2c1ab"));
    const { stdout } = await run(join(repo.bare, "hooks/pre-receive"), ["doctor"], { env: { GIT_DIR: repo.bare } });
    const reply = `highwater 1\nfacts ${JSON.stringify(change(JSON.parse(stdout)))}\noutcome accept\n`;
    configure(repo, {
      url: await standIn((response, { url }) => response.writeHead(url === "/hook" ? 200 : 404).end(reply)),
    });
    expect(await says(repo)).toEqual(matching(...expected));
  });

  test("is made only for the repository's own hook", async () => {
    const repo = await Repo.guarded(service, cart("1.2.0"));
    const { stdout } = await run(join(repo.bare, "hooks/pre-receive"), ["doctor"], { env: { GIT_DIR: repo.bare } });
    const ask = async (token, body = { repository: JSON.parse(stdout).repository }) => {
      const headers = { authorization: `Bearer ${await token}`, "content-type": "application/json" };
      const request = { method: "POST", headers, body: JSON.stringify(body) };
      return (await fetch(`${service.url}/hook/evidence-trial`, request)).status;
    };
    const tokens = [service.token("--role", "viewer"), service.token("--repository", "other"), "none", tokenOf(repo)];
    expect(await Promise.all([...tokens.map((it) => ask(it)), ask(tokenOf(repo), {})])).toEqual([
      403, 403, 401, 200, 400,
    ]);
  });
});
