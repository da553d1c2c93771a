import { expect, test } from "vitest";
import { isKeyId, withKeyNames } from "../../../service/core/names/key-names.ts";

const PRINT = `SHA256:${"ab+/".repeat(10)}xyz`;
const MD5 = Array(16).fill("a1").join(":");
const names = new Map([
  ["deploy-key-3", "flux-eu"],
  ["key-17", "flux-us"],
  [PRINT, "flux-ap"],
  [MD5, "flux-sa"],
]);

test.each([
  ["deploy-key-3", "flux-eu"],
  ["flux via deploy-key-3 is stuck.", "flux via flux-eu is stuck."],
  ["by flux via ops with key-17.", "by flux via ops with flux-us."],
  [`flux with ${PRINT}, flux with ${MD5}`, "flux with flux-ap, flux with flux-sa"],
  ["deploy-key-3 is not in rollbackBy", "flux-eu (deploy-key-3) is not in rollbackBy"],
])("%j reads as %j", (text, shown) => {
  expect(withKeyNames(text, names)).toBe(shown);
});

test.each([
  "flux via deploy-key-31",
  "flux via deploy-key-17",
  "in keys/key-17 and key-17.yaml and key-17/app.yaml",
  "the images key-17:1.2.0 and web:key-17",
])("%j stays as it is", (text) => {
  expect(withKeyNames(text, names)).toBe(text);
});

test("an account is no key", () => {
  expect(["key-17", PRINT, "ana", "key-", "key-17\n", "my-key-17"].filter(isKeyId)).toEqual(["key-17", PRINT]);
});
