import { expect, test } from "vitest";
import { parsePolicy } from "../../../service/core/policy-file/parse.ts";

const freeze = (fields) => `mode: enforce\nfreeze:\n  - {${fields}}\n`;
const stages = (...links) =>
  `overrides:\n${links.map(([own, earlier, more = ""]) => `  - {paths: [${own}], after: {paths: [${earlier}]}${more}}\n`).join("")}`;

test.each([
  [freeze('cron: "0 25 * * *", for: 1h'), 3, /freeze\[0\]\.cron: "0 25 \* \* \*" cannot be read: .*hour: 25/],
  [freeze('cron: "0 16 * * FRY", for: 1h'), 3, /cannot be read: .*FRY/],
  [freeze('cron: "0 0 16 * * FRI", for: 1h'), 3, /must have five fields/],
  [freeze('cron: "0 0 30 2 *", for: 1h'), 3, /names a day that never comes/],
  [freeze('cron: "@sometimes", for: 1h'), 3, /cannot be read/],
  [freeze('cron: "0 16 * * FRI"'), 3, /freeze\[0\]\.for is required/],
  [freeze('cron: "0 16 * * FRI", for: off'), 3, /must be a duration above 0/],
  [freeze("for: 1h"), 3, /freeze\[0\]\.cron is required/],
  [freeze('cron: "0 16 * * FRI", for: 1h, timezone: Europe/Berlinn'), 3, /"Europe\/Berlinn" is no time zone/],
  [freeze('cron: "0 16 * * FRI", for: 1h, timezone: "+02:00"'), 3, /is no time zone/],
  [freeze('cron: "0 16 * * FRI", for: 1h, until: 2027-01-04'), 3, /does not go with cron/],
  [freeze('cron: "0 16 * * FRI", for: 1h, timezon: UTC'), 3, /did you mean "timezone"/],
  [freeze("from: 2026-02-30, until: 2026-03-04"), 3, /"2026-02-30" must be a day/],
  [freeze("from: 2026-12-20"), 3, /freeze\[0\]\.until is required/],
  [freeze("from: 2026-12-20, until: 2026-12-20"), 3, /must be after from/],
  [freeze("from: 2026-12-20, until: 2027-01-04, paths: []"), 3, /paths must be a list of one or more/],
  [freeze("reason: sale"), 3, /from is required/],
  ["after: staging\n", 1, /after must be a map of paths and soak/],
  ["after: {soak: 1h}\n", 1, /after\.paths is required/],
  ["after: {paths: [staging], sook: 1h}\n", 1, /did you mean "soak"/],
  [stages(["prod", "prod"]), 2, /loop, so no new version could enter: prod comes after prod$/],
  [stages(["envs/prod/eu", "envs/prod"]), 2, /form a loop/],
  [stages(["prod", "staging"], ["staging", "prod"]), 3, /prod comes after staging, and staging comes after prod$/],
  [stages(["x", "a"], ["a", "b"], ["b/", "./c"], ["c/**", "a"]), 5, /enter: a comes after b, and b\/ comes after/],
  [stages(['"apps/*/prod"', "apps/web/staging"], ['"apps/*/staging"', '"**/prod"']), 3, /form a loop/],
])("%j is an error", (text, line, message) => {
  expect(parsePolicy(text).problems).toEqual([{ line, message: expect.stringMatching(message) }]);
});

test.each([
  freeze('cron: "@daily", for: 1h, timezone: europe/berlin, reason: null'),
  stages(["prod", "staging"], ["staging", "dev"], ["edge", "prod, staging"]),
  stages(["envs", "envs/dev"], ["envs/prod", "envs/staging"]),
  stages(["a", "b", ", images: [web]"], ["b", "a", ", images: [api]"]),
  stages(["envs/prod", "envs/prod/wave"], ["envs/prod/wave", "envs/prod/canary"], ["envs/prod/canary", "envs/staging"]),
  `after: {paths: [staging]}\n${stages(["staging", "dev"])}  - {paths: [dev], after: off}`,
  "overrides: [{images: [web], after: {paths: staging}}]",
])("%j is valid", (text) => {
  expect(parsePolicy(text).problems).toBeUndefined();
});
