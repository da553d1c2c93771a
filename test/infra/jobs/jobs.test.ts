import { pino } from "pino";
import { expect, test } from "vitest";
import { Jobs } from "../../../service/infra/jobs/jobs.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { afterFile, eventually, sqliteUrl } from "../../support/process.ts";

test("a run that has lost its lease writes nothing more, and one more run follows", async () => {
  const database = await openDatabase({ database: sqliteUrl() });
  const [stalled, other] = [0, 1].map(() => new Jobs(database, pino({ level: "silent" })));
  afterFile(() => Promise.all([stalled.stop(0), other.stop(0)]).then(() => database.destroy()));
  const writes = [];
  let resume: ((value?: unknown) => void) | undefined;
  let runs = 0;
  const run = async (_job, lease) => {
    const number = ++runs;
    await lease.confirm();
    if (!resume) await new Promise((done) => (resume = done));
    await lease.confirm();
    writes.push(number);
  };
  for (const jobs of [stalled, other]) jobs.define({ name: "work", run });

  await stalled.add("work", "fleet");
  stalled.start();
  await eventually("the first run starts", () => resume);
  await other.add("work", "fleet");
  other.start();
  await eventually("the other replica takes the job", async () => {
    // What ten seconds without a renewal come to.
    if (writes.length === 0) await database.updateTable("jobs").set({ leased_until: 0 }).execute();
    other.wake();
    return writes.length > 0;
  });
  await eventually("that run ends", async () => !(await database.selectFrom("jobs").select("key").executeTakeFirst()));
  resume();
  await eventually("one more run follows", () => writes.length > 1);
  expect(writes).toEqual([2, 3]);
});
