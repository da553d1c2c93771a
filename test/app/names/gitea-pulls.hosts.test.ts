// Repositories whose pull requests the service checks on Gitea.

import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GUEST, SECRET, World } from "../../forge/gitea/support.ts";
import { eventually } from "../../support/process.ts";
import { cart, OPERATOR, search } from "../../support/repo.ts";

const world = await World.start();

test.each([false, true])(
  "forget spares a repository in use, and frees a deleted one's name (hook: %s)",
  async (hook) => {
    const number = world.count;
    const old = await world.fleet({ hook });
    const { path } = old.repo;
    const listed = async () => (await world.read("repositories")).filter(({ title }) => title === path);
    await old.becomes(await old.pull(GUEST, cart("1.3.0")), "success");
    await world.act("lock", "search.yaml", "--repository", path);
    const [{ name }] = await listed();

    await world.act("forget", path);
    await old.becomes(await old.pull(GUEST, search("2.1.0")), "failure");

    await old.api("DELETE", "");
    await world.act("forget", path);
    expect(await listed()).toEqual([]);
    world.count = number;
    const again = await world.fleet({ hook });
    await again.becomes(await again.pull(GUEST, search("2.1.0")), "success");
    expect(await listed()).toMatchObject([{ name, shortName: path }]);
    expect(await again.decisions()).toHaveLength(1);

    const pull = await again.pull(GUEST, cart("1.1.0"));
    await again.api("PATCH", "", { name: `moved-${hook}` });
    again.path = `/repos/operator/moved-${hook}`;
    await again.label(pull);
    await eventually("the new name shows with no push", async () => {
      return (await world.read("repositories")).some(
        (it) => it.name === name && it.shortName.endsWith(`moved-${hook}`),
      );
    });
  },
);

test("the alert of a missing push URL follows the checks as they are turned on and off, with no push", async () => {
  await world.restart([]);
  const { repo } = await world.fleet({ hook: true, policy: "salvage: [flux-east]\n" });
  const alertIs = (isOpen) =>
    eventually(`the alert is ${isOpen ? "open" : "cleared"}`, async () => {
      const open = await world.read(`alerts?state=open&repository=${repo.path}`);
      return open.some(({ event }) => event === "no-push-url") === isOpen;
    });
  await alertIs(true);
  await world.restart([...world.flags, "--gitea-webhook-secret", SECRET]);
  await alertIs(false);
  await world.restart([]);
  await alertIs(true);
});

test("a repository with no hook shows as unguarded while the service lacks Gitea's flags, or a good token", async () => {
  const flags = [...world.flags, "--gitea-webhook-secret", SECRET];
  await world.restart(flags);
  const [fleet, hooked] = [await world.fleet(), await world.fleet({ hook: true })];
  for (const it of [fleet, hooked]) await it.becomes(await it.pull(GUEST, cart("1.3.0")), "success");
  const isGuarded = async ({ repo }) => (await world.read("repositories")).find((it) => it.title === repo.path).guarded;
  const alertSays = async (text) => {
    await eventually(`the alert says ${text}`, async () => {
      const [alert] = await world.read(`alerts?state=open&event=unguarded&repository=${fleet.repo.path}`);
      return text ? alert?.text.includes(text) : !alert;
    });
    expect([await isGuarded(fleet), await isGuarded(hooked)]).toEqual([!text, true]);
  };
  await world.restart([]);
  await alertSays("started without the settings");

  const token = readFileSync(world.tokenFile);
  writeFileSync(world.tokenFile, "0".repeat(40));
  await world.restart(flags);
  await alertSays("rejects the service's credentials");
  await hooked.repo.refuses("downgrade", OPERATOR, cart("1.0.0"));
  writeFileSync(world.tokenFile, token);
  await alertSays(undefined);
});
