import fc from "fast-check";
import { expect, test } from "vitest";
import { RepositoryIndex } from "../../../service/core/names/repository-index.ts";

const own = (name, rest) => ({ name, title: null, host: null, formerTitles: [], displaced: false, ...rest });
const hosted = (name, title, rest) => own(name, { title, host: /^@([^/]+)/.exec(name)[1], ...rest });

const index = new RepositoryIndex([
  own("git01/ops/fleet"),
  own("git01/ops/shop"),
  own("git01/lab/shop"),
  own("shop-all"),
  own("box/repositories/web/blog", { title: "web/news", formerTitles: ["web/blog"] }),
  hosted("@gitea/web/blog", "web/blog"),
  hosted("@gitea/ops/first", "team/Third", { formerTitles: ["ops/first", "ops/second"] }),
  hosted("@gitea/ops/svc", "ops/svc", { displaced: true }),
  hosted("@gitea/ops/svc~2", "ops/svc"),
  hosted("@gitea/ops/mail", "ops/post", { formerTitles: ["ops/mail"] }),
  hosted("@gitea/ops/mail~2", "ops/mail"),
  hosted("@gitea/acme/twin", "acme/twin"),
  hosted("@github/acme/twin", "acme/twin"),
]);

test.each([
  ["fleet", "git01/ops/fleet"],
  ["OPS/Fleet", "git01/ops/fleet"],
  ["leet", undefined],
  ["git01/ops", undefined],
  ["", undefined],
  ["lab/shop", "git01/lab/shop"],
  ["third", "@gitea/ops/first"],
  ["ops/first", "@gitea/ops/first"],
  ["second", "@gitea/ops/first"],
  ["svc", "@gitea/ops/svc~2"],
  ["svc~old", "@gitea/ops/svc"],
  ["@gitea/ops/svc", "@gitea/ops/svc"],
  ["ops/mail", "@gitea/ops/mail~2"],
  ["mail", "@gitea/ops/mail~2"],
  ["blog", "@gitea/web/blog"],
  ["repositories/web/blog", "box/repositories/web/blog"],
  ["github/acme/twin", "@github/acme/twin"],
])("%j finds %j", (text, name) => {
  expect(index.find(text)?.name).toBe(name);
});

test("a name that fits several lists what to call each", () => {
  expect(() => index.find("shop")).toThrow("fits 2 repositories: ops/shop, lab/shop.");
  expect(() => index.find("acme/twin")).toThrow("gitea/acme/twin, github/acme/twin");
});

test("short names are the present ones", () => {
  expect(index.all.map((it) => index.shortName(it))).toEqual([
    ...["fleet", "ops/shop", "lab/shop", "shop-all", "web/news", "web/blog", "team/Third", "ops/svc~old", "ops/svc"],
    ...["ops/post", "ops/mail", "gitea/acme/twin", "github/acme/twin"],
  ]);
});

test("a short name always finds its own repository", () => {
  const path = fc.array(fc.constantFrom("a", "A", "b", "c"), { minLength: 1, maxLength: 3 }).map((it) => it.join("/"));
  const repository = fc
    .record({ name: path, title: fc.option(path), host: fc.option(fc.constantFrom("a", "h")) })
    .chain(({ name, title, host }) =>
      fc
        .record({ formerTitles: fc.array(path, { maxLength: 2 }), displaced: fc.boolean() })
        .map((rest) => ({ name: host ? `@${host}/${name}` : name, title, host, ...rest })),
    );
  fc.assert(
    fc.property(fc.uniqueArray(repository, { selector: ({ name }) => name }), (all) => {
      const drawn = new RepositoryIndex(all);
      for (const it of all) expect(drawn.find(drawn.shortName(it))).toBe(it);
    }),
  );
});
