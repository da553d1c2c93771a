import { randomBytes } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { findImage, listImages } from "../../../service/app/queries/images.ts";
import { listPins } from "../../../service/app/queries/pins.ts";
import { orderText } from "../../../service/core/pin-state/drift.ts";
import { openDatabase } from "../../../service/infra/store/database.ts";
import { imageColumnsOf } from "../../../service/infra/store/image-store.ts";
import { allPinIds, deletePins, findPinRow, replacePins } from "../../../service/infra/store/pin-store.ts";
import { afterFile } from "../../support/process.ts";

function row(image, tag, file, { repository = "fleet", kind = "image", digest = "" } = {}) {
  const place = { id: `${repository} ${file}`, repository, branch: "main", file, key: "", line: 1 };
  const state = { floor: null, below_floor: 0, held_until: null, holds: "[]", changed: 1, writer: "flux" };
  const order = orderText("auto", {}, undefined);
  return { ...place, ...state, ...imageColumnsOf(kind, image), kind, image, tag, digest, tag_order: order };
}

const LONG = `z/${randomBytes(4000).toString("hex")}`;
const ROWS = [
  row("nginx", "1.25.0", "prod"),
  row("docker.io/library/nginx", "1.27.0", "staging", { repository: "other" }),
  row("nginx", "18.0.0", "chart", { kind: "chart" }),
  row("re_dis", "7.0.0", "a"),
  row("re_dis", "7.0.0", "b", { digest: "sha256:a" }),
  row("", "1.0.0", "unnamed"),
  row(LONG, "1.0.0", "long"),
  ...Array.from({ length: 600 }, (_, n) => row("sidecar", `1.${n % 60}.0`, `apps/${n}`)),
];

/** What must hold on every database. `newUrl` returns the URL of an empty one. */
export function imageSuite(newUrl) {
  let viewer: { database: Awaited<ReturnType<typeof openDatabase>>; scope: object };
  beforeAll(async () => {
    viewer = { database: await openDatabase({ database: await newUrl() }), scope: {} };
    afterFile(() => viewer.database.destroy());
    await replacePins(viewer.database, ["none"], ROWS, []);
  });
  const found = async (filter, who = viewer) => (await listImages(who, filter)).items;

  test("an image's spellings are one image, in the repositories that the token may see", async () => {
    const filter = { image: "docker.io/library/NGINX", kind: "image" };
    const [nginx, ...others] = await found(filter);
    expect(others).toEqual([]);
    expect(nginx.versions).toMatchObject([
      { tag: "1.27.0", standing: "highest", places: [{ repository: "other", imageId: nginx.id }] },
      { tag: "1.25.0", standing: "behind", behind: "1.27.0", placeCount: 1, places: [{ file: "prod" }] },
    ]);
    const limited = { ...viewer, scope: { repository: "fleet" } };
    expect(JSON.stringify([await found(filter, limited), await findImage(limited, nginx.id)])).not.toContain("1.27");
    expect(await findImage(limited, nginx.id, { repository: "other" })).toBeUndefined();
  });

  test("images are filtered and paged, and an unnamed pin is of none", async () => {
    const places = async (filter) => (await found(filter)).map(({ placeCount }) => placeCount);
    expect(await places({ drift: true })).toEqual([2, 600]);
    expect(await places({ drift: false })).toEqual([1, 2, 1]);
    expect([await places({ image: "_" }), await places({ image: "%" })]).toEqual([[2], []]);
    const { next } = await listImages(viewer, { limit: 3 });
    expect((await found({ cursor: next })).map(({ image }) => image)).toEqual(["sidecar", LONG]);
    expect(await findImage(viewer, "")).toBeUndefined();
  });

  test("an image in many places is cut short in the list, and has them all on its own pages", async () => {
    const [sidecar] = await found({ image: "sidecar" });
    expect(sidecar).toMatchObject({ placeCount: 600, behindCount: 590, versionCount: 60 });
    expect(sidecar.versions.map(({ places }) => places.length)).toEqual(Array(8).fill(4));
    const first = (await findImage(viewer, sidecar.id, { limit: 500 })).places;
    const rest = (await findImage(viewer, sidecar.id, { limit: 500, cursor: first.next })).places;
    expect([...first.items, ...rest.items].filter(({ behind }) => behind === "1.59.0")).toHaveLength(590);
    const lowest = await findImage(viewer, sidecar.id, { tag: "1.0.0" });
    expect(lowest.places.items.map(({ standing }) => standing)).toEqual(Array(10).fill("behind"));
  });

  test.each([
    ["1.25.0", ["prod"]],
    ["nginx:1.27.0", ["staging"]],
    ["sha256:a", ["b"]],
    ["re%dis", []],
    ["1.25", []],
  ])("the pins at %s are %j", async (place, files) => {
    const { items } = await listPins(viewer, { place });
    expect(items.filter(({ image }) => image !== "sidecar").map(({ file }) => file)).toEqual(files);
  });

  test("an old id leads to the pin that left its place last, and goes with its branch", async () => {
    const on = { repository: "moves", branch: "main" };
    const rows = ["a", "b"].map((file) => row("", "1", file, on));
    const former = rows.map(({ id }, position) => ({ ...on, pin_id: id, id: "old", position }));
    await replacePins(viewer.database, ["none"], rows, former);
    expect(await allPinIds(viewer, "old")).toEqual(["moves b", "old"]);
    await replacePins(viewer.database, ["moves b"], [], []);
    expect((await findPinRow(viewer, "old")).file).toBe("a");
    await deletePins(viewer.database, on);
    expect(await viewer.database.selectFrom("former_pins").selectAll().execute()).toEqual([]);
  });
}
