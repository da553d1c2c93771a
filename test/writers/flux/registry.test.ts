import { expect, test } from "vitest";
import { patiently } from "../support/programs.ts";
import { Fleet, useServers } from "./fleet.ts";

const servers = useServers(({ host }) => ["--allow-registry", host, "--behind-after", "20s"]);

/** Waits until this query finds alerts, and gives them. */
function alerts(fleet, query) {
  return patiently(`there are alerts with ${query}`, async () => {
    const found = await fleet.list(`alerts?${query}`);
    return found.length > 0 && found;
  });
}

test("under withdrawn: allow, Flux goes down from an image that the registry no longer has", async () => {
  const fleet = await Fleet.create(servers, "http", { cart: ["1.1.0", "1.2.0"] });
  await fleet.guard({ withdrawn: "allow" });
  await fleet.withdraw("cart", "1.2.0");
  // No hold is set, so a cluster that still ran on its old scan would put 1.2.0 back.
  await fleet.each((cluster) => cluster.scan({ cart: "1.1.0" }));
  await fleet.each((cluster) => cluster.configure());
  await fleet.lands("cart", "1.1.0");
  await fleet.each((cluster) => cluster.settled());
  expect(await fleet.history("cart")).toEqual(["1.2.0", "1.1.0"]);
  expect(await fleet.list("decisions?verdict=accept&rule=downgrade")).not.toEqual([]);
  expect(await alerts(fleet, "event=rollback")).toMatchObject([
    { text: expect.stringContaining("withdrawn"), changes: [{ from: "1.2.0", to: "1.1.0" }] },
  ]);

  await fleet.each((cluster) => cluster.stop());
  await fleet.publish("cart", "1.2.0");
  await fleet.east.scan({ cart: "1.2.0" });
  await fleet.east.configure();
  await fleet.lands("cart", "1.2.0");
  expect(await fleet.list("decisions?verdict=refuse&rule=hold")).toEqual([]);
});

test("a suspended automation is behind, until it is resumed", async () => {
  const fleet = await Fleet.create(servers, "http", { cart: ["1.1.0"] });
  const { east } = fleet;
  await fleet.guard();
  await east.configure();
  await east.settled();
  await east.patch("imageupdateautomation/fleet", { suspend: true });
  await fleet.publish("cart", "1.2.0");
  await east.scan({ cart: "1.2.0" });
  expect(await alerts(fleet, "event=behind&state=open")).toMatchObject([
    { text: expect.stringContaining(`${fleet.name}:cart`), changes: [{ from: "1.1.0", to: "1.2.0" }] },
  ]);
  expect(await fleet.history("cart")).toEqual(["1.1.0"]);

  await east.patch("imageupdateautomation/fleet", { suspend: false });
  await fleet.lands("cart", "1.2.0");
  await alerts(fleet, "event=behind&state=cleared");
  await fleet.expectNoRefusal();
});
