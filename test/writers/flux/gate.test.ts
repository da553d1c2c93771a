import { describe, expect, test } from "vitest";
import { withOperator } from "../../app/actions/support.ts";
import { DECLARED } from "../../support/repo.ts";
import { patiently } from "../support/programs.ts";
import { imagePolicy } from "./automation.ts";
import { Fleet, policyFile, TRANSPORTS, useServers } from "./fleet.ts";

const servers = useServers();

describe.each(TRANSPORTS)("two Flux clusters over %s", (transport) => {
  async function running(tags, policy) {
    const fleet = await Fleet.create(servers, transport, tags);
    if (policy) await fleet.guard(policy);
    await fleet.each((cluster) => cluster.configure());
    return fleet;
  }

  test("without the gate, the cluster that has not scanned undoes the other, again and again", async () => {
    const fleet = await running({ cart: ["1.1.0"] });
    await fleet.publish("cart", "1.2.0");
    await fleet.east.scan({ cart: "1.2.0" });
    await patiently("the tag goes to and fro", async () => (await fleet.history("cart")).length >= 5);
    expect((await fleet.history("cart")).slice(0, 5)).toEqual(["1.1.0", "1.2.0", "1.1.0", "1.2.0", "1.1.0"]);
  });

  test("with the gate, it is refused until it scans", async () => {
    const fleet = await running({ cart: ["1.1.0"] }, {});
    await fleet.publish("cart", "1.2.0");
    await fleet.east.scan({ cart: "1.2.0" });
    const decision = await fleet.refusal("downgrade", fleet.west);
    expect(decision.writer.pusher).toBe(fleet.west.pusher);
    expect(await fleet.west.refused()).toMatchObject({
      reason: "GitOperationFailed",
      message:
        "failed to update source: failed to push to remote: command error on refs/heads/main: pre-receive hook declined",
    });
    await fleet.west.scan({ cart: "1.2.0" });
    await fleet.west.condition("True");
    expect(await fleet.history("cart")).toEqual(["1.1.0", "1.2.0"]);
  });

  test("a rollback stays until a newer image is out", async () => {
    const fleet = await running({ cart: ["1.1.0", "1.2.0"] }, {});
    expect(await fleet.push(fleet.app("cart", "1.1.0"), DECLARED)).toContain("1.2.0");
    await fleet.each((cluster) => fleet.refusal("hold", cluster));
    await fleet.publish("cart", "1.2.1");
    await fleet.each((cluster) => cluster.scan({ cart: "1.2.1" }));
    await fleet.lands("cart", "1.2.1");
    await fleet.each((cluster) => cluster.settled());
    expect(await fleet.history("cart")).toEqual(["1.2.0", "1.1.0", "1.2.1"]);
  });

  test("a narrowed ImagePolicy goes down, and a cluster that has not synced it cannot undo that", async () => {
    const fleet = await running({ cart: ["1.1.0", "1.2.0"] }, {});
    const narrowed = imagePolicy(fleet.name, "cart", { policy: { semver: { range: "<1.2.0" } } });
    await fleet.push(policyFile(narrowed));
    await fleet.east.cluster.apply(narrowed);
    await fleet.refusal("hold", fleet.west);
    await fleet.west.cluster.apply(narrowed);
    await fleet.each((cluster) => cluster.settled());
    expect(await fleet.history("cart")).toEqual(["1.2.0", "1.1.0"]);
    expect(await fleet.list("alerts?event=rollback")).toMatchObject([{ text: expect.stringContaining("operator") }]);
  });

  test("a withdrawn image holds up the others, until allowAfter lets it go down", async () => {
    const fleet = await running({ cart: ["1.1.0", "1.2.0"], search: ["2.0.0"] }, {});
    await fleet.withdraw("cart", "1.2.0");
    await fleet.each((cluster) => cluster.scan({ cart: "1.1.0" }));
    await fleet.publish("search", "2.1.0");
    await fleet.each((cluster) => cluster.scan({ search: "2.1.0" }));
    const holdsUp = async () => (await fleet.list("decisions?verdict=refuse")).some(({ heldUp }) => heldUp.length > 0);
    await patiently("search is held up", holdsUp);
    expect(await fleet.history("search")).toEqual(["2.0.0"]);
    await fleet.push({ ".highwater.yaml": "allowAfter: 5s\n" });
    await fleet.lands("search", "2.1.0");
    expect(await fleet.history("cart")).toEqual(["1.2.0", "1.1.0"]);
  });

  test("allow lets one cluster down, once", async () => {
    const fleet = await running({ cart: ["1.1.0", "1.2.0"] }, {});
    const operator = await withOperator({}, fleet.name, fleet.service);
    await fleet.withdraw("cart", "1.2.0");
    await fleet.each((cluster) => cluster.scan({ cart: "1.1.0" }));
    await operator.act("allow", (await fleet.refusal("downgrade", fleet.east)).id);
    await fleet.lands("cart", "1.1.0");
    expect(await fleet.repo.bareGit("log", "-1", "--format=%an", "main")).toBe(fleet.east.who.name);

    await fleet.push(fleet.app("cart", "1.2.0"));
    const query = `decisions?verdict=refuse&writer=${fleet.east.who.name}&since=${new Date().toISOString()}`;
    await patiently("the same change is refused again", async () => (await fleet.list(query)).length > 0);
    expect(await fleet.history("cart")).toEqual(["1.2.0", "1.1.0", "1.2.0"]);
  });

  test("a competing cluster's upgrade lands by itself once the window is over", async () => {
    const fleet = await running({ cart: ["1.1.0"] }, { window: "20s" });
    await fleet.publish("cart", "1.2.0");
    await fleet.west.stop();
    await fleet.east.scan({ cart: "1.2.0" });
    await fleet.lands("cart", "1.2.0");
    await fleet.publish("cart", "1.3.0");
    await fleet.west.scan({ cart: "1.3.0" });
    await fleet.west.configure();
    await fleet.refusal("window", fleet.west);
    await fleet.lands("cart", "1.3.0");
    expect(await fleet.history("cart")).toEqual(["1.1.0", "1.2.0", "1.3.0"]);
  });

  test("throttle lands a release's first image at once, and the rest in one commit", async () => {
    const apps = ["cart", "search", "web", "mail"];
    const fleet = await running(Object.fromEntries(apps.map((app) => [app, ["1.0.0"]])), { throttle: "30s" });
    const start = await fleet.tip();
    for (const app of apps) {
      await fleet.publish(app, "1.1.0");
      await fleet.each((cluster) => cluster.scan({ [app]: "1.1.0" }));
      await fleet.lands("cart", "1.1.0");
    }
    await fleet.lands("mail", "1.1.0");
    expect(await fleet.authorsSince(start)).toHaveLength(2);
    expect((await fleet.repo.bareGit("show", "--format=", "--name-only", "main")).split("\n")).toHaveLength(3);
  });
});
