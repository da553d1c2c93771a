import { sqliteUrl } from "../../support/process.ts";
import { imageSuite } from "./image-suite.ts";

imageSuite(sqliteUrl);
