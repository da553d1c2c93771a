import { join } from "node:path";
import { scratch } from "../../support/process.ts";
import { storeSuite } from "./suite.ts";

storeSuite(() => `sqlite:${join(scratch("store"), "highwater.db")}`);
