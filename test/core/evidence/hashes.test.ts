import { expect, test } from "vitest";
import { hashesIn } from "../../../service/core/evidence/hashes.ts";

test.each([
  ["9f2c1ab", ["9f2c1ab"]],
  ["sha-9F2C1AB", ["9f2c1ab"]],
  ["0538498", ["0538498"]],
  ["sha-20240101", ["20240101"]],
  ["main-9f2c1ab-1700000000", ["9f2c1ab"]],
  ["20240101.9f2c1ab_arm64", ["9f2c1ab"]],
  ["v1.2.0-14-g9f2c1ab", ["9f2c1ab"]],
  ["0.0.1-0.dev.git.2816.h5db2f98", ["5db2f98"]],
  ["a".repeat(64), ["a".repeat(64)]],
  ["9f2c1a", []],
  ["x9f2c1ab", []],
  ["1.22.333", []],
  ["main-1700000000", []],
  ["1700000000", []],
  ["20240101", []],
  ["a".repeat(65), []],
])("%s", (tag, hashes) => expect(hashesIn(tag)).toEqual(hashes));
