import { expect, test } from "vitest";
import {
  compete,
  isAutomation,
  isListedByName,
  matchesPusher,
  mayRollBack,
  writerLabel,
} from "../../../service/core/policy/writers.ts";
import { defaultPolicy } from "../../../service/core/policy-file/schema.ts";
import { policyOf } from "../../support/policy.ts";

const operator = { name: "Operator", email: "operator@example.com" };

test.each([
  [{ name: "renovate[bot]" }, true],
  [{ name: "FLUX_eu2" }, true],
  [{ email: "41898282+github-actions@example.com" }, true],
  [{ pusher: "project_7_bot_1a" }, true],
  [{ pusher: "svc-cicd" }, true],
  [{ name: "UpdateBot" }, true],
  [{ email: "updatecli@example.com" }, true],
  [{ name: "keel.sh" }, true],
  [{ pusher: "gitea-actions" }, true],
  [{ name: "Forgejo-Actions" }, true],
  [{ name: "Keeley" }, false],
  [{ name: "gitea-admin" }, false],
  [{ name: "Jenkins" }, true],
  [{ name: "Operator Jenkins" }, false],
  [{ name: "Robotics influx" }, false],
  [{ name: "Botânica" }, false],
  [{ email: "operator@ci.example.com" }, false],
])("%j is automation: %s", (fields, expected) => {
  expect(isAutomation(defaultPolicy, { ...operator, ...fields })).toBe(expected);
});

test("the lists add and clear authors and pushers apart", () => {
  const policy = policyOf(
    'automation: ["updater[app]", "*@robots.example", "*deploy-key-*"]\npeople: [CI Lead, ci-lead]',
  );
  const automated = (fields: object) => isAutomation(policy, { ...operator, ...fields });
  expect(automated({ name: "Updater[App]" })).toBe(true);
  expect(automated({ name: "updatera" })).toBe(false);
  expect(automated({ email: "x@Robots.Example" })).toBe(true);
  expect(automated({ pusher: "acme/deploy-key-7" })).toBe(true);
  expect(automated({ name: "ci lead", pusher: "ci-lead" })).toBe(false);
  expect(automated({ name: "CI Lead", pusher: "flux" })).toBe(true);
  expect(automated({ name: "flux", pusher: "ci-lead" })).toBe(true);
});

test("writers compete by author, or by two known pushers", () => {
  expect(compete(operator, { ...operator, name: "Other" })).toBe(true);
  expect(compete(operator, { ...operator, email: "other@example.com" })).toBe(true);
  expect(compete({ ...operator, pusher: "eu" }, { ...operator, pusher: "us" })).toBe(true);
  expect(compete({ ...operator, pusher: "eu" }, operator)).toBe(false);
  expect(compete(operator, { ...operator, email: "Operator@Example.com" })).toBe(false);
});

test.each([
  [["*"], undefined, true, false],
  [["*"], "acme/deploy-key-7", true, false],
  [["*"], "*", true, false],
  [["sre-*"], undefined, false, false],
  [["sre-*"], "sre-1", true, false],
  [["admin"], "admin", true, true],
  [["admin"], "Admin", false, false],
  [["{admin,lead}"], "lead", true, true],
  [["release[bot]"], "release[bot]", true, true],
  [["*", "!flux"], "flux", false, false],
  [["*", "!flux"], undefined, false, false],
  [[], "admin", false, false],
])("rollbackBy %j and pusher %s", (list, pusher, may, named) => {
  expect([mayRollBack(list, pusher), isListedByName(list, pusher)]).toEqual([may, named]);
});

test("an unknown pusher matches no glob", () => {
  expect([undefined, ""].map((pusher) => matchesPusher(["*"], pusher))).toEqual([false, false]);
});

test("a label names the pusher only when that adds something", () => {
  expect(writerLabel({ ...operator, pusher: "operator" })).toBe("Operator");
  expect(writerLabel({ ...operator, pusher: "eu" })).toBe("Operator via eu");
  expect(writerLabel({ ...operator, name: "" })).toBe("operator@example.com");
});
