import { sqliteUrl } from "../../support/process.ts";
import { migrationSuite } from "./migration-suite.ts";
import { searchSuite } from "./search-suite.ts";
import { storeSuite } from "./suite.ts";

storeSuite(sqliteUrl);
migrationSuite(sqliteUrl);
searchSuite(sqliteUrl);
