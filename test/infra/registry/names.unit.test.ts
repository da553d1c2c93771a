import { describe, expect, test } from "vitest";
import { mustBePublic } from "../../../service/infra/registry/destinations.ts";
import { hostMatcher, parseImageName, registryHostOf } from "../../../service/infra/registry/names.ts";
import { Registries } from "../../../service/infra/registry/registries.ts";

const allows = (globs, name) => new Registries({ allowed: globs.split(" ") }).allows(name);

test.each(["nginx", "library/nginx", "docker.io/nginx", "index.docker.io/library/nginx", "registry-1.docker.io/nginx"])(
  "%s is on Docker Hub",
  (name) => {
    expect(parseImageName(name)).toEqual({
      host: "docker.io",
      address: "registry-1.docker.io",
      repository: "library/nginx",
    });
    expect(["docker.io", "index.docker.io", "ghcr.io"].map((glob) => allows(glob, name))).toEqual([true, true, false]);
  },
);

test.each([
  ["acme/web", "docker.io"],
  ["GHCR.io/acme/a__b.c--d", "ghcr.io"],
  ["ghcr.io:443/acme/web", "ghcr.io"],
  ["localhost/web", "localhost"],
  ["registry:5000/web", "registry:5000"],
  ["[::1]:5000/web", "[::1]:5000"],
])("the registry of %s is %s", (name, host) => {
  expect(registryHostOf(name)).toBe(host);
});

test.each([
  ...["", "a.test/", "a.test//web", "/web", "a.test/../web", "a.test/a..b", "a.test/%2e%2e/web", "a.test/Web"],
  ...["a.test/web?x", "a.test/web#x", "a.test/web:1", "a.test/web@sha256", "a.test/web\n", "a.test/a b", "a.test\\b/c"],
  ...["a.test@b.test/web", "a.test:1@b.test/web", "b.test#.a.test/web", "b.test?.a.test/web", "https://a.test/web"],
  ...["a.test./web", "a.test:0443/web", "a.test:65536/web", "0x7f.1/web", "127.1/web", "\u212a.test/web"],
  `a.test/${"a".repeat(255)}`,
])("%j is no image's name, whatever is allowed", (name) => {
  expect([registryHostOf(name), allows("*", name)]).toEqual([undefined, false]);
});

test.each([
  ["A.test", "a.TEST", true],
  ["a.test", "a.test:5000", false],
  ["a.test", "a.test.b.test", false],
  ["a.test:5000", "a.test", false],
  ["a.test:443", "a.test", true],
  ["a.test:*", "a.test:5000", true],
  ["a.test:*", "a.test", true],
  ["*.a.test", "eu.a.test", true],
  ["*.a.test", "eu.a.test:5000", false],
  ["*.a.test", "a.test", false],
  ["{a,b}.test", "b.test", true],
  ["[::1]:5000", "[::1]:5000", true],
  ["*", "a.test:5000", true],
  ["* !a.test", "a.test:443", false],
  ["* !docker.io", "index.docker.io", false],
])("%s for %s gives %s", (globs, host, expected) => {
  expect(allows(globs, `${host}/acme/web`)).toBe(expected);
});

test("nothing is allowed by default", () => {
  expect(new Registries({ allowed: [] }).allows("nginx")).toBe(false);
});

describe("where a registry may point", () => {
  const isAllowed = hostMatcher(["store.test", "localhost:9000"]);
  const check = (registry, target) => mustBePublic(new URL(target), new URL(registry), isAllowed);

  test.each([
    ["https://a.test:5050", "https://a.test:5050/token", false],
    ["https://a.test:5050", "https://a.test/jwt/auth", false],
    ["https://a.test", "https://store.test/blob", false],
    ["https://a.test", "https://store.test:8443/blob", true],
    ["https://a.test", "https://cdn.a.test/blob", true],
    ["http://localhost:5000", "http://localhost:5000/token", false],
    ["http://localhost:5000", "http://localhost:9000/blob", false],
    ["http://localhost:5000", "http://localhost:5001/blob", true],
  ])("from %s, %s must be public: %s", (registry, target, expected) => {
    expect(check(registry, target)).toBe(expected);
  });

  test.each([
    ["http://a.test/token", "without HTTPS"],
    ["http://store.test/blob", "without HTTPS"],
    ["http://localhost:9000/blob", "without HTTPS"],
    ["file:///a", "without HTTPS"],
    ["data:,{}", "without HTTPS"],
    ["blob:https://a.test/1", "without HTTPS"],
    ["https://user:secret@a.test/", "with a password"],
  ])("never to %s", (target, cause) => {
    expect(() => check("https://a.test", target)).toThrow(cause);
  });
});
