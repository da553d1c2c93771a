import { sqliteUrl } from "../../support/process.ts";
import { rereadSuite } from "./reread-suite.ts";

rereadSuite(sqliteUrl);
