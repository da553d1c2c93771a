import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, run } from "../support/process.ts";
import { tool } from "../support/tools.ts";

test("Flux's workflow passes actionlint", async () => {
  const result = await run(tool("actionlint"), [join(ROOT, "deploy/github/flux-pull-request.yml")]);
  expect(result).toMatchObject({ status: 0, text: "" });
});
