import { describe, expect, test } from "vitest";
import { groupsClaimed, nameClaimed } from "../../../service/core/access/claims.ts";
import { grantsOfGroups, parseGroupRoles } from "../../../service/core/access/group-roles.ts";
import { fitsRepository } from "../../../service/core/access/repository-glob.ts";

describe("a repository glob", () => {
  const FLEET = { name: "@gitea/ops/fleet", title: "ops/fleet" };
  const MOVED = { name: "@gitea/ops/fleet", title: "lab/ships" };
  const NESTED = { name: "@gitlab/finance/ops/pay", title: "finance/ops/pay" };
  const PLAIN = { name: "git01/srv/git/ops/fleet", title: null };
  const OWN_TOKEN = { name: "gitlab-1a2b", title: "ops/fleet" };

  test.each([
    [FLEET, ["ops/*", "OPS/*", "@gitea/ops/*", "@gitea/**", "*", "**", "fl*", "fleet", "{ops,lab}/*", "*/fleet"], true],
    [FLEET, ["ps/*", "lab/*", "@gitlab/**", "gitea/ops/*", "@gitea/*", "ops", "ops/f", "ops/fleet/*"], false],
    [MOVED, ["lab/*", "@gitea/lab/*", "ships"], true],
    [MOVED, ["ops/*", "fleet"], false],
    [{ name: "git01/data/ops/fleet", title: "lab/fleet", formerTitles: ["ops/fleet"] }, ["ops/*"], false],
    [NESTED, ["finance/**", "finance/*/*", "**/ops/*", "*"], true],
    [NESTED, ["ops/*", "finance/*"], false],
    [PLAIN, ["ops/*", "git01/**", "fleet", "*"], true],
    [PLAIN, ["git01/*", "s/*"], false],
    [OWN_TOKEN, ["ops/*", "gitlab-*"], true],
  ])("for %j, each of %j gives %s", (names, globs, fits) => {
    const repository = { host: /^@([^/]+)/.exec(names.name)?.[1] ?? null, formerTitles: [], ...names };
    expect(globs.filter((glob) => fitsRepository(glob, repository) !== fits)).toEqual([]);
  });
});

describe("--oidc-role", () => {
  test.each([
    ["ops=viewer", "ops", "viewer", undefined],
    ["ops:oncall=operator:ops/*", "ops:oncall", "operator", "ops/*"],
    ["/Platform Team/on call=admin:{ops,lab}/*", "/Platform Team/on call", "admin", "{ops,lab}/*"],
    ["cn=admin,ou=groups,dc=example=viewer:@gitea/**", "cn=admin,ou=groups,dc=example", "viewer", "@gitea/**"],
    [" admin = viewer \r\n", "admin", "viewer", undefined],
  ])("reads %j", (text, group, role, repository) => {
    expect(parseGroupRoles([text])).toEqual([{ group, grant: { role, repository, isGlob: repository && true } }]);
  });

  test.each([
    ["ops", "is not GROUP=ROLE"],
    ["=viewer", "is not GROUP=ROLE"],
    ["ops=hook", "is not GROUP=ROLE"],
    ["ops=viewers", "is not GROUP=ROLE"],
    ["ops=viewer:", "is empty"],
    ["ops=viewer:!lab/*", 'starts with "!"'],
    ["ops=viewer:ops/*,lab/*", "a comma"],
    ["ops=viewer,lab=admin", "several roles"],
    ["ops=viewer:ops/* lab=admin", "several roles"],
  ])("refuses %j", (text, cause) => {
    expect(() => parseGroupRoles([text])).toThrow(cause);
  });

  const roles = parseGroupRoles(["a=viewer:ops/*\na=viewer:lab/*", "b=operator:ops/*", "c=viewer", "d=admin"]);
  test.each([
    ["a", "viewer ops/*, viewer lab/*"],
    ["a b", "operator ops/*, viewer lab/*"],
    ["a b c", "operator ops/*, viewer all"],
    ["a b c d", "admin all"],
    ["A e", ""],
  ])("gives the groups %j %j", (groups, expected) => {
    const grants = grantsOfGroups(roles, groups.split(" "));
    expect(grants.map(({ role, repository = "all" }) => `${role} ${repository}`).join(", ")).toBe(expected);
  });
});

test.each([
  [{ groups: ["a", 1, "b"] }, "groups", ["a", "b"]],
  [{ groups: "a, b" }, "groups", ["a, b"]],
  [{ groups: null }, "groups", undefined],
  [{ realm_access: { roles: ["a"] } }, "realm_access.roles", ["a"]],
  [{ "https://example.com/groups": ["a"] }, "https://example.com/groups", ["a"]],
  [{}, "realm_access.roles", undefined],
])("the groups in %j at %s are %j", (claims, claim, groups) => {
  expect(groupsClaimed(claims, claim)).toEqual(groups);
});

test("a name is the first usual claim that holds text, on one line", () => {
  expect(nameClaimed({ preferred_username: " ", email: "a@example.test", name: "A" })).toBe("a@example.test");
  expect(nameClaimed({ name: "a\nb" })).toMatch(/^a.+b$/);
  expect(nameClaimed({ name: "A" }, "upn")).toBeUndefined();
});
