import { expect, it } from "vitest";
import { formatOf } from "../../../service/core/pins/files/format.ts";
import { imageName, imageOwner } from "../../../service/core/pins/image.ts";
import { decodeText } from "../../../service/core/pins/text.ts";

const mayHoldPins = (path) => formatOf(path) !== "none";

it.each(["a.yaml", "a/.b.yml", "a.json", "a/Kustomization", "clock.yaml"])("reads %s", (path) => {
  expect(mayHoldPins(path)).toBe(true);
});

it.each(["a.md", "a.yaml/b.go", "a/package-lock.json", "pnpm-lock.yaml", "packages.lock.json"])("skips %s", (path) => {
  expect(mayHoldPins(path)).toBe(false);
});

it("reads the manifest of an app whose name ends in lock", () => {
  expect(mayHoldPins("apps/door-lock.yaml")).toBe(true);
});

it.each([
  ["web", "", "web"],
  ["docker.io/library/web", "", "web"],
  ["acme/web", "acme", "web"],
  ["localhost/web", "", "web"],
  ["registry:5000/acme/team/web", "acme/team", "web"],
  ["", "", ""],
])("splits %j", (image, owner, name) => {
  expect([imageOwner(image), imageName(image)]).toEqual([owner, name]);
});

it.each(["", "\ufeff"])("decodes every encoding after %j", (mark) => {
  const text = "a: é\r\n";
  const wide = () => Buffer.from(mark + text, "utf16le");
  expect([Buffer.from(mark + text), wide(), wide().swap16()].map(decodeText)).toEqual([text, text, text]);
});

it("does not decode binary", () => {
  expect(decodeText(Uint8Array.of(0x89, 0x50, 0, 0, 1))).toBeUndefined();
});
