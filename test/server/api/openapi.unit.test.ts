import { expect, test } from "vitest";
import { openApiDocument } from "../../../service/server/api/openapi.ts";

test("the shipped file is what the routes make (npm run openapi rewrites it)", async () => {
  await expect(`${JSON.stringify(openApiDocument(), undefined, 2)}\n`).toMatchFileSnapshot("../../../openapi.json");
});
