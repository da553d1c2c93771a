import { expect, test } from "vitest";
import { openApiDocument } from "../../dist/api/openapi.js";

test("the shipped file is what the routes make (npm run openapi rewrites it)", async () => {
  await expect(`${JSON.stringify(openApiDocument(), undefined, 2)}\n`).toMatchFileSnapshot("../../openapi.json");
});
