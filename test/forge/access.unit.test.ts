import { expect, test } from "vitest";
import { isLasting } from "../../service/forge/access.ts";
import { GiteaFailure } from "../../service/infra/gitea/client.ts";
import { backOff } from "../../service/infra/jobs/jobs.ts";

test("rejected credentials count at once, and an outage after about eight minutes of retries", () => {
  expect(isLasting(new GiteaFailure("rejected", 401), 0)).toBe(true);
  let waited = 0;
  for (let failures = 0; !isLasting(new GiteaFailure("down", 502), failures); ) waited += backOff(++failures);
  expect(Math.floor(waited / 60_000)).toBe(8);
});
