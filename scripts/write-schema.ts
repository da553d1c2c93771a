// Rewrites policies/highwater.schema.json. "npm run schema" runs it, from build/scripts/.
import { writeFileSync } from "node:fs";
import { policyJsonSchema } from "../service/core/policy-file/schema.ts";

const target = new URL("../../policies/highwater.schema.json", import.meta.url);
writeFileSync(target, `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);
