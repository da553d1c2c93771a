import { describe, expect, test } from "vitest";
import { isSourceAllowed, sourceLabel, sourceUrlsFor } from "../../../service/core/policy/sources.ts";
import { parsePolicy } from "../../../service/core/policy-file/parse.ts";

describe("what the operator allows", () => {
  test.each([
    ["https://git.example/acme/*", "https://git.example/acme/api.git"],
    ["https://git.example/acme/api", "https://git.example/acme/api.git"],
    ["https://git.example/acme/api.git", "https://git.example/acme/api/"],
    ["https://*.example/**", "https://git.example/acme/sub/My%20Project"],
    ["git@git.example:acme/*", "git@git.example:acme/api.git"],
    ["ssh://git@git.example:2222/**", "ssh://git@git.example:2222/acme/api.git"],
    ["/srv/git/**", "file:///srv/git/acme/api.git"],
    ["*", "https://git.example/acme/api.git"],
  ])("%s admits %s", (glob, url) => expect(isSourceAllowed([glob], url)).toBe(true));

  test.each([
    ["https://git.example/acme/*", "https://git.example/acme/sub/api.git"],
    ["https://git.example/acme/**", "https://git.example/acme/../hr/pay.git"],
    ["https://git.example/acme/**", "https://git.example/acme/%2E%2e/hr/pay.git"],
    ["https://git.example/acme/*", "https://git.example/acme/..%2fhr"],
    ["https://git.example/**", "http://git.example/acme/api.git"],
    ["https://git.example/**", "https://git.example.other.test/api.git"],
    ["https://git.example*/**", "https://git.example@other.test/api.git"],
    ["https://*.example/**", "https://other.test/.example/api.git"],
    ["https://*.example/**", "https://other.test?.example/api.git"],
    ["https://*.example/**", "https://other.test#.example/api.git"],
    ["https://*.example/**", "https://other.test\\.example/api.git"],
    ["git@*.example:acme/*", "git@other.test:x.example:acme/api"],
    ["/srv/git/**", "/srv/git/../secret"],
    ["*", "ext::sh -c id"],
    ["*", "ssh://-oProxyCommand=id/api"],
    ["*", "--upload-pack=id"],
  ])("%s does not admit %s", (glob, url) => expect(isSourceAllowed([glob], url)).toBe(false));

  test("nothing, by default, and no spelling of what is excluded", () => {
    expect(isSourceAllowed([], "/srv/git/api")).toBe(false);
    const globs = ["/srv/git/*", "!/srv/git/pay.git"];
    const urls = ["/srv/git/api", "/srv/git/pay", "file:///srv/git/pay.git/"];
    expect(urls.map((url) => isSourceAllowed(globs, url))).toEqual([true, false, false]);
  });
});

describe("the policy's sources", () => {
  const { policy } = parsePolicy(`sources:
  - {repository: "https://git.example/acme/{name}.git", images: ["ghcr.io/acme/*"]}
  - {repository: /srv/git/infra, paths: [infra]}
`);
  test.each([
    ["apps/a.yaml", "ghcr.io/acme/team/api", ["https://git.example/acme/api.git"]],
    ["infra/a.yaml", "ghcr.io/acme/api", ["https://git.example/acme/api.git", "/srv/git/infra"]],
    ["infra/a.yaml", "", ["/srv/git/infra"]],
    ["apps/a.yaml", "nginx", []],
    ["apps/a.yaml", "ghcr.io/acme/..", []],
    ["apps/a.yaml", "ghcr.io/acme/$&", []],
  ])("for %s and %s", (file, image, urls) => expect(sourceUrlsFor(policy, { file, image })).toEqual(urls));

  test.each([
    ["sources: [{images: [a]}]", /sources\[0\]\.repository is required/],
    ["sources: [acme/api]", /must be a map of repository/],
    ["sources: [{repository: acme/api}]", /must be an https, http, ssh or file URL/],
    ["sources: [{repository: '/srv/{image}'}]", /only \{name\} has a meaning/],
    ["sources: [{repository: /srv/../api}]", /must lead straight/],
    ["sources: [{repositry: /srv/api}]", /did you mean "repository"/],
    ["missing: yes", /must be warn, refuse or off/],
  ])("%s is invalid", (text, message) => {
    expect(parsePolicy(text).problems.map((it) => it.message)).toContainEqual(expect.stringMatching(message));
  });

  test("a password is refused, and not repeated", () => {
    const { problems } = parsePolicy("sources: [{repository: 'https://ci:hunter2@git.example/api'}]");
    expect(problems).toEqual([{ line: 1, message: expect.stringMatching(/^(?!.*hunter2).*holds a password/) }]);
  });

  test.each(["https://ci@git.example/group/acme/api.git", "git@git.example:acme/api.git", "/srv/acme/api/.git"])(
    "%s is called acme/api",
    (url) => expect(sourceLabel(url)).toBe("acme/api"),
  );
});
