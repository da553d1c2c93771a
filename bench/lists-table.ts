// npm run bench:lists -- [--decisions N]
import { parseArgs } from "node:util";
import { TARGET_MS, timeLists } from "./lists.ts";

const { values } = parseArgs({ options: { decisions: { type: "string" } } });
const results = await timeLists({ decisions: values.decisions ? Number(values.decisions) : undefined });
console.table(results);
if (results.some(({ medianMs }) => medianMs >= TARGET_MS)) process.exitCode = 1;
