import { expect, test } from "vitest";
import { API_ROOT } from "../../../service/app/queries/schemas/common.ts";
import { RateLimit, RateLimited } from "../../../service/server/http/rate-limit.ts";
import { cart, EAST, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const start = (rate) =>
  Service.start({ args: ["--rate-limit", rate], env: { NODE_OPTIONS: "--max-old-space-size=256" } });

test("a bucket fills evenly, holds one minute's requests, and is one token's", () => {
  const limit = new RateLimit(2);
  for (const now of [0, 600_000]) {
    limit.spend("a", now);
    limit.spend("a", now);
    expect(() => limit.spend("a", now)).toThrow("in 30 s");
    limit.spend("b", now);
    expect(() => limit.spend("a", now + 29_999)).toThrow(RateLimited);
    limit.spend("a", now + 30_000);
  }
});

test("the API and the page answer 429 from the first request over the limit", async () => {
  const service = await start("2");
  const [token, other] = await Promise.all([1, 2].map(() => service.token("--role", "viewer")));
  const api = (as) => fetch(`${service.url}${API_ROOT}/decisions`, { headers: { authorization: `Bearer ${as}` } });
  const page = () => fetch(service.url, { headers: { cookie: `highwater_token=${token}` } });
  expect([(await api(token)).status, (await page()).status]).toEqual([200, 200]);
  for (const response of [await api(token), await page()]) {
    expect(response.status).toBe(429);
    expect(Number(response.headers.get("retry-after"))).toBeGreaterThan(0);
    expect(await response.text()).toContain("2 requests a minute");
  }
  expect((await (await api(token)).json()).error).toContain("--rate-limit");
  expect([(await api(other)).status, (await api("damaged")).status]).toEqual([200, 401]);
});

test("a push over the limit is undecided, even where outages are let through", async () => {
  const service = await Service.start();
  const repo = await Repo.guarded(service, cart("1.0.0"), { install: ["--on-error", "accept"] });
  await service.kill();
  service.args = ["--rate-limit", "2"];
  await service.boot();
  await repo.refuses("downgrade", EAST, cart("0.9.0"));
  await repo.refuses("downgrade", EAST, cart("0.8.0"));
  expect(await repo.refuses("undecided", EAST, cart("1.1.0"))).toContain("rate limit of 2 requests a minute");
});
