import { sqliteUrl } from "../../support/process.ts";
import { migrationSuite } from "./migration-suite.ts";
import { storeSuite } from "./suite.ts";

storeSuite(sqliteUrl);
migrationSuite(sqliteUrl);
