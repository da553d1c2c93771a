import { describe, expect, test } from "vitest";
import { digestOf, OCI_CONFIG, OCI_MANIFEST } from "../../support/registry.ts";
import { ABSENT, answerWith, present, setUp, signal, unknown, WEB } from "./support.ts";

const OTHER_DIGEST = digestOf("other");
const oci = (labels) =>
  Object.fromEntries(Object.entries(labels).map(([name, value]) => [`org.opencontainers.image.${name}`, value]));

describe("a digest", () => {
  test("takes no GET, for a tag, a digest or any of the four types", async () => {
    const { registry, ask, digest } = await setUp();
    expect([await ask(), await ask(digest)]).toEqual([present(digest), present(digest)]);
    for (const type of [
      "oci.image.index.v1",
      "docker.distribution.manifest.list.v2",
      "docker.distribution.manifest.v2",
    ]) {
      const pushed = registry.pushManifest(WEB, type, { mediaType: `application/vnd.${type}+json` });
      expect(await ask(type)).toEqual(present(pushed));
    }
    expect(registry.count("GET", "/v2/")).toBe(0);
  });

  test.each([200, 405, 501])("is the manifest's hash if HEAD gives a bare %i", async (status) => {
    const { registry, ask, digest } = await setUp();
    answerWith(registry, "HEAD", status);
    expect([await ask(), await ask("2.0")]).toEqual([present(digest), ABSENT]);
  });

  test.each([
    ["a sign-in page", { "content-type": "text/html" }, "<html>Sign in</html>"],
    ["a page with a digest", { "content-type": "text/html", "docker-content-digest": OTHER_DIGEST }, ""],
    ["other JSON", {}, '{"schemaVersion":2}'],
    ["a malformed digest", { "docker-content-digest": "sha256:../../x" }, ""],
  ])("is unknown for %s", async (_, headers, body) => {
    const { registry, ask } = await setUp();
    answerWith(registry, "/manifests/", 200, headers, body);
    expect(await ask()).toEqual(unknown("not a manifest"));
  });

  test("is unknown if the registry answers for another digest", async () => {
    const { registry, ask, digest } = await setUp();
    answerWith(registry, "/manifests/", 200, { "docker-content-digest": digest }, "{}");
    expect(await ask(OTHER_DIGEST)).toEqual(unknown("does not match its digest"));
  });

  test.each([400, 401, 403, 429, 500, 503])("is unknown, not absent, on %i", async (status) => {
    const { registry, ask, details, tags } = await setUp();
    registry.failure = status;
    expect([await ask("2.0"), await details(), await tags()]).toEqual(Array(3).fill(unknown(`answered ${status}`)));
  });

  test("asks nothing for a name or a reference that is invalid or not allowed", async () => {
    const { registry, client, name, ask, details } = await setUp();
    const other = await setUp();
    for (const reference of ["", "..", "../../x", "1.0?a", "1.0#a", "a/b", "sha256:abc", "1.0\n", "x".repeat(129)]) {
      expect([await ask(reference), await details(reference)]).toEqual(Array(2).fill(unknown("not valid")));
    }
    expect(await client.tags(`${name}/../other`, { signal, maxAge: 0 })).toEqual(unknown("name is not valid"));
    expect(await client.digest(other.name, "1.0", { signal })).toEqual(unknown("--allow-registry does not name"));
    expect([registry.count(), other.registry.count()]).toEqual([0, 0]);
  });
});

describe("a 404", () => {
  test("is confirmed by the witness, with no GET", async () => {
    const { registry, ask } = await setUp();
    expect(await ask("2.0", { witness: "1.0" })).toEqual(ABSENT);
    expect(registry.count("GET", "/v2/")).toBe(0);
  });

  test.each([undefined, "0.9", "2.0", "../x"])("is confirmed by the tag list if the witness is %s", async (witness) => {
    const { registry, ask } = await setUp();
    expect([await ask("2.0", { witness }), await ask(OTHER_DIGEST, { witness })]).toEqual([ABSENT, ABSENT]);
    expect(registry.count("GET", "/tags/list")).toBe(2);
  });

  test("is confirmed by a repository with no tags left", async () => {
    const { registry, ask } = await setUp();
    registry.delete(WEB, "1.0");
    expect(await ask()).toEqual(ABSENT);
  });

  test("to everything is unknown, whatever is cached", async () => {
    const { registry, ask, details, tags } = await setUp();
    await Promise.all([ask(), tags()]);
    registry.failure = 404;
    const answers = [await ask("2.0", { witness: "1.0" }), await ask(OTHER_DIGEST), await details(OTHER_DIGEST)];
    expect(answers).toEqual(Array(3).fill(unknown("no repository of that name")));
  });

  test("is unknown for a tag that is listed, if only on the last page", async () => {
    const { registry, ask } = await setUp();
    registry.push(WEB, "2.0");
    registry.pageSize = 1;
    answerWith(registry, "/manifests/", 404);
    expect(await ask("2.0")).toEqual(unknown("lists the tag"));
  });

  test.each(["<html>", "{}", '{"tags":"1.0"}', "[]"])("is unknown if the list is %s", async (body) => {
    const { registry, ask } = await setUp();
    answerWith(registry, "/tags/list", 200, {}, body);
    expect(await ask("2.0")).toEqual(unknown("not a tag list"));
  });
});

describe("details", () => {
  const [EARLY, LATE] = ["2024-01-02T03:04:05Z", "2025-01-02T03:04:05.123456789+01:00"];

  test("come from the config, with the later of its two times", async () => {
    const { registry, details } = await setUp();
    registry.push(WEB, "a", { created: LATE, labels: oci({ revision: "9f2c1ab", source: "acme", created: EARLY }) });
    registry.push(WEB, "b", { created: "1970-01-01T00:00:00Z", labels: oci({ created: EARLY }) });
    expect([await details("a"), await details("b"), await details("c"), await details(OTHER_DIGEST)]).toEqual([
      present({ revision: "9f2c1ab", source: "acme", created: Date.parse(LATE) }),
      present({ created: Date.parse(EARLY) }),
      ABSENT,
      ABSENT,
    ]);
  });

  test("of an index are its image's, never an attestation's, under its own annotations", async () => {
    const { registry, details } = await setUp();
    const image = (revision) => registry.push(WEB, undefined, { revision, created: LATE });
    const entries = [
      { digest: image("attestation"), platform: { os: "unknown", architecture: "unknown" } },
      { digest: image("attestation"), annotations: { "vnd.docker.reference.type": "attestation-manifest" } },
      { digest: image("arm"), platform: { os: "linux", architecture: "arm64" } },
      { digest: image("amd"), platform: { os: "linux", architecture: "amd64" } },
    ];
    registry.pushIndex(WEB, "all", entries, oci({ created: EARLY }));
    registry.pushIndex(WEB, "arm", entries.slice(0, 3));
    registry.pushIndex(WEB, "none", entries.slice(0, 2));
    expect([await details("all"), await details("arm"), await details("none")]).toEqual([
      present({ revision: "amd", created: Date.parse(EARLY) }),
      present({ revision: "arm", created: Date.parse(LATE) }),
      present({}),
    ]);
  });

  test("of a chart or another artifact take no blob", async () => {
    const { registry, details } = await setUp();
    registry.pushChart(WEB, "chart", oci({ created: EARLY }));
    registry.pushManifest(WEB, "empty", { config: registry.store(WEB, "application/vnd.oci.empty.v1+json", {}) });
    expect([await details("chart"), await details("empty")]).toEqual([
      present({ created: Date.parse(EARLY) }),
      present({}),
    ]);
    expect(registry.count("GET", "/blobs/")).toBe(0);
  });

  test("leave out what is too long, not plain text, or no time", async () => {
    const { registry, details } = await setUp();
    const labels = oci({ revision: "a\u001b[2J", source: "x".repeat(513), created: 7 });
    registry.push(WEB, "odd", { created: "May 2024", labels });
    registry.pushManifest(WEB, "bare", { config: registry.store(WEB, OCI_CONFIG, { config: { Labels: null } }) });
    expect([await details("odd"), await details("bare")]).toEqual([present({}), present({})]);
  });

  test.each([
    ["GET /v2/acme/web/manifests/", 200, "does not match its digest"],
    ["/blobs/", 200, "does not match its digest"],
    ["/blobs/", 404, "lacks a part"],
  ])("are unknown if %s gives a wrong %i", async (part, status, cause) => {
    const { registry, details } = await setUp();
    answerWith(registry, part, status, {}, { schemaVersion: 2, manifests: [] });
    expect(await details()).toEqual(unknown(cause));
  });

  test("are unknown for a descriptor that is a path, and for indexes without end", async () => {
    const { registry, details, digest } = await setUp();
    registry.pushManifest(WEB, "path", {
      mediaType: OCI_MANIFEST,
      config: { mediaType: OCI_CONFIG, digest: "../../x" },
    });
    [1, 2, 3, 4].reduce((inner) => registry.pushIndex(WEB, "deep", [{ digest: inner }]), digest);
    expect([await details("path"), await details("deep")]).toEqual([unknown("not a manifest"), unknown("too deeply")]);
  });
});

describe("tags", () => {
  test("are read page by page, without invalid ones", async () => {
    const { registry, tags } = await setUp();
    for (const tag of ["1.1", "1.2", "2.0", "3\u001b[2J"]) registry.push(WEB, tag);
    registry.pageSize = 2;
    expect(await tags()).toEqual(present(["1.0", "1.1", "1.2", "2.0"]));
    expect(registry.requests.filter(({ query }) => query.has("last"))).toHaveLength(2);
  });

  test("are paged on the registry, wherever the link points", async () => {
    const other = await setUp();
    const { registry, tags } = await setUp({ auth: "none", allowed: [other.registry.host] });
    const link = `<${other.registry.url}/v2/other/tags/list?last=0.9>; rel="next"`;
    registry.intercept = ({ query }, response) =>
      !query.has("last") && response.writeHead(200, { link }).end('{"tags":["0.9"]}');
    expect(await tags()).toEqual(present(["0.9", "1.0"]));
    expect(other.registry.count()).toBe(0);
  });

  test.each([
    ["small", "", 200],
    ["large", "x".repeat(1 << 20), 8],
  ])("are unknown if %s pages never end", async (_, padding, pages) => {
    const { registry, tags } = await setUp({ auth: "none" });
    registry.intercept = (_request, response) =>
      response
        .writeHead(200, { link: `<?last=${registry.count()}>; rel=next` })
        .end(JSON.stringify({ tags: ["a"], padding }));
    expect([await tags(), registry.count()]).toEqual([unknown("too long"), pages]);
  });

  test("are unknown if a later page fails", async () => {
    const { registry, tags } = await setUp();
    registry.push(WEB, "2.0");
    registry.pageSize = 1;
    registry.intercept = ({ query }, response) => query.has("last") && response.writeHead(500).end();
    expect(await tags()).toEqual(unknown("answered 500"));
  });
});
