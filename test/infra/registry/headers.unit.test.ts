import { expect, test } from "vitest";
import { failureOf } from "../../../service/infra/registry/failure.ts";
import { nextLinkOf, parseChallenges, parseRetryAfter } from "../../../service/infra/registry/headers.ts";

test("challenges are told apart, whatever their values hold", () => {
  const header = 'Negotiate, Basic realm="a, Bearer \\"b\\"",BEARER Realm = "https://a.test/t?x=1",service=a.test';
  expect(parseChallenges(header).map(({ scheme, parameters }) => [scheme, Object.fromEntries(parameters)])).toEqual([
    ["negotiate", {}],
    ["basic", { realm: 'a, Bearer "b"' }],
    ["bearer", { realm: "https://a.test/t?x=1", service: "a.test" }],
  ]);
  expect([parseChallenges(null), parseChallenges('realm="a"')]).toEqual([[], []]);
});

test.each([
  ["0", 0],
  ["120", 120_000],
  ["9".repeat(400), 600_000],
  ["Wed, 01 Jan 2025 00:00:30 GMT", 30_000],
  ["Tue, 31 Dec 2024 00:00:00 GMT", 0],
  ["-5", undefined],
  ["soon", undefined],
  [null, undefined],
])("Retry-After %# gives its wait", (header, wait) => {
  expect(parseRetryAfter(header, Date.UTC(2025, 0, 1))).toBe(wait);
});

test("only a link to the next page counts", () => {
  expect(nextLinkOf('</a?last=1>; rel="prev", </a?last=3>; type="x"; rel="next"')).toBe("/a?last=3");
  expect([nextLinkOf('</a>; rel="prev"'), nextLinkOf(null)]).toEqual([undefined, undefined]);
});

test.each([
  ["ECONNRESET", "closed the connection"],
  ["ETIMEDOUT", "did not answer in time"],
  ["ENOTFOUND", "was not found in DNS"],
  ["CERT_HAS_EXPIRED", "has a certificate that is out of date"],
  ["EHOSTUNREACH", "could not be reached"],
])("%s is put in plain words, without the error's text", (code, words) => {
  const error = new TypeError("fetch failed", { cause: Object.assign(new Error("Bearer secret"), { code }) });
  expect(failureOf(error, new URL("https://a.test/x?secret")).message).toBe(`a.test ${words}`);
});
