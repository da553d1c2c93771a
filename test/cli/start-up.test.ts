import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { highwater, scratch } from "../support/process.ts";

test.each([
  [["token", "--role", "viewer"], false],
  [["notify-key"], false],
  [["log"], false],
  [["adopt-secret", "--database", "sqlite:absent.db"], true],
])("%j loads SQLite's driver: %s", async (args, expected) => {
  const data = scratch();
  writeFileSync(join(data, "secret"), "ab".repeat(32));
  // Node then names each module that it loads.
  const { stderr } = await highwater([...args, "--data", data], { cwd: data, env: { NODE_DEBUG: "esm" } });
  expect(stderr.includes("node_modules/libsql/")).toBe(expected);
});
