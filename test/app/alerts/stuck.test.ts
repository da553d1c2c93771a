import { expect, test } from "vitest";
import { Api } from "../../server/api/support.ts";
import { ask } from "../../server/web/support.ts";
import { eventually, highwater } from "../../support/process.ts";
import { cart, DECLARED, EAST, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";
import { watched } from "./support.ts";

async function rolledBack(service) {
  const repo = await Repo.guarded(service, { ...cart("1.2.0"), ...search("2.0.0") }, { policy: "window: off\n" });
  await repo.accepts(EAST, cart("1.3.0"));
  await repo.accepts(OPERATOR, cart("1.2.0"), DECLARED);
  return repo;
}

test.concurrent("a repeated refusal keeps its id, and shows the latest rollback, end and commit", async () => {
  const service = await Service.start();
  const [repo, api] = [await rolledBack(service), await Api.of(service)];
  await repo.refuses("hold", WEST, cart("1.3.0"));
  const [first] = await api.list("/decisions", { verdict: "refuse" });
  await repo.accepts(OPERATOR, cart("1.3.0"));
  await repo.accepts(OPERATOR, cart("1.2.0"), { message: "Back again\n\nRollback: it leaks" });
  const commit = await repo.commit(WEST, cart("1.3.0"));
  await repo.pushFails("hold", WEST);
  const latest = await api.get(`/decisions/${first.id}`);
  expect(latest).toMatchObject({ count: 2, time: first.time, commit });
  const [before, after] = [first, latest].map(({ findings }) => findings.find(({ rule }) => rule === "hold"));
  expect(after.message).toContain("it leaks");
  expect(after.retryAt > before.retryAt).toBe(true);

  const { text: page } = await ask(`${service.url}/decisions/${first.id}`, { token: api.token });
  const { stdout: terminal } = await highwater(["log", first.id, "--data", service.data]);
  for (const text of [page, terminal, JSON.stringify(latest)]) {
    expect(text).toMatch(/was rolled back \d+s earlier by operator.*it leaks/);
    expect(text).not.toMatch(/ago by|will pass in/);
  }
});

test.concurrent("a writer is no longer stuck once the pin has the value that it asked for", async () => {
  const { service, receiver } = await watched(["--stuck-after", "8s"]);
  const [repo, api] = [await rolledBack(service), await Api.of(service)];
  const stuck = () => api.list("/alerts", { event: "stuck", state: "open" });
  await eventually("it is stuck", async () => {
    await repo.refuses("hold", WEST, { ...cart("1.3.0"), ...search("1.9.0") });
    return (await stuck()).length > 0;
  });
  await repo.accepts(OPERATOR, cart("1.3.0"));
  const [rest] = await eventually("it is stuck on the other change", async () => {
    const alerts = await stuck();
    return alerts[0]?.changes.length === 1 && alerts;
  });
  expect(rest.text).toMatch(/\[downgrade\] \S+search/);
  expect((await ask(service.url, { token: api.token })).text).toContain("refused by <strong>downgrade</strong>");
  await repo.accepts(OPERATOR, search("1.9.0"), DECLARED);
  expect((await receiver.gets("stuck-cleared")).message).toContain("has what it asked for");
});
