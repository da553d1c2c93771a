// What docs/guides/flux.md says of Flux's settings.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { scratch } from "../../support/process.ts";
import { DECLARED } from "../../support/repo.ts";
import { output, patiently } from "../support/programs.ts";
import { Fleet, useServers } from "./fleet.ts";

const servers = useServers();

async function guarded(tags, policy, transport = "http") {
  const fleet = await Fleet.create(servers, transport, { cart: tags });
  await fleet.guard(policy);
  return fleet;
}

test("a suspended ImagePolicy still asks for the held tag, and a narrowed one does not", async () => {
  const fleet = await guarded(["1.1.0", "1.2.0"]);
  const { east } = fleet;
  await east.patch("imagepolicy/cart", { suspend: true });
  await east.configure();
  await east.settled();
  expect(await fleet.push(fleet.app("cart", "1.1.0"), DECLARED)).toContain(`narrow the ImagePolicy ${fleet.name}:cart`);
  await fleet.refusal("hold", east);
  await east.patch("imagepolicy/cart", { suspend: false, policy: { semver: { range: ">=1.0.0, !=1.2.0" } } });
  await east.condition("True");
  expect(await fleet.history("cart")).toEqual(["1.2.0", "1.1.0"]);
});

test("the bad tag returns when the hold ends", async () => {
  const fleet = await guarded(["1.1.0", "1.2.0"], { hold: "20s" });
  await fleet.east.configure();
  await fleet.push(fleet.app("cart", "1.1.0"), DECLARED);
  await fleet.refusal("hold", fleet.east);
  await fleet.lands("cart", "1.2.0");
});

test("a tag on an ImageRepository's exclusionList looks withdrawn", async () => {
  const fleet = await guarded(["1.1.0", "1.2.0"]);
  await fleet.east.patch("imagerepository/cart", { exclusionList: ["^1\\.2\\.0$"] });
  await fleet.east.configure();
  await fleet.refusal("downgrade", fleet.east);
  expect(await fleet.history("cart")).toEqual(["1.2.0"]);
});

test.each([
  ["a push option", { push: { branch: "main", options: { rollback: "always" } } }],
  ["a line of the message", { commit: { messageTemplate: "Update images\n\nRollback: always" } }],
  ["the subject", { commit: { messageTemplate: "Revert or update images" } }],
])("a declaration in %s lets a stale cluster through", async (_, settings) => {
  const fleet = await guarded(["1.1.0"]);
  await fleet.push(fleet.app("cart", "1.2.0"));
  await fleet.east.configure(settings);
  await fleet.lands("cart", "1.1.0");
  await fleet.expectNoRefusal();
});

test("deploy keys tell apart clusters that share an author, even one with no name", async () => {
  const fleet = await guarded(["1.1.0"], { window: "10m" }, "ssh");
  const commit = { author: { email: "fluxcdbot@users.noreply.github.com" } };
  await fleet.publish("cart", "1.2.0");
  await fleet.east.scan({ cart: "1.2.0" });
  await fleet.east.configure({ commit });
  await fleet.lands("cart", "1.2.0");
  await fleet.publish("cart", "1.3.0");
  await fleet.west.scan({ cart: "1.3.0" });
  await fleet.west.configure({ commit });
  const refusal = await patiently("west waits", async () => (await fleet.list("decisions?rule=window"))[0]);
  expect(refusal).toMatchObject({ verdict: "refuse", writer: { pusher: fleet.west.pusher } });
});

test("a Kustomization of the root trips on the policy file, unless .sourceignore has it", async () => {
  const [root, file] = [scratch("root"), join(scratch("sync"), "sync.yaml")];
  const spec = { path: "./", prune: true, interval: "1h", sourceRef: { kind: "GitRepository", name: "fleet" } };
  const metadata = { name: "fleet", namespace: "flux-system" };
  writeFileSync(
    file,
    stringify({ apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization", metadata, spec }),
  );
  writeFileSync(join(root, "a.yaml"), "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n");
  writeFileSync(join(root, ".highwater.yaml"), "mode: warn\n");
  const args = ["build", "kustomization", "fleet", `--path=${root}`, `--kustomization-file=${file}`, "--dry-run"];
  const build = () => output("flux", args, { env: servers.clusters[0].env });
  await expect(build()).rejects.toThrow(".highwater.yaml");
  writeFileSync(join(root, ".sourceignore"), "/.highwater.yaml\n");
  expect(await build()).toContain("name: shop");
});
