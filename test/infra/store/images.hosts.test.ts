import { Postgres } from "../../support/postgres.mjs";
import { afterFile } from "../../support/process.ts";
import { imageSuite } from "./image-suite.ts";

const postgres = await Postgres.start();
afterFile(() => postgres.remove());

imageSuite(() => postgres.database());
