// Rewrites policies/highwater.schema.json from the built code: npm run build && node scripts/write-schema.mjs
import { writeFileSync } from "node:fs";
import { policyJsonSchema } from "../dist/policy/schema.js";

const target = new URL("../policies/highwater.schema.json", import.meta.url);
writeFileSync(target, `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);
