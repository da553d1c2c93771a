import { expect, test } from "vitest";
import { guessSources } from "../../../service/cli/reports/guess-sources.ts";

const pins = (images) => images.map((image) => ({ image, file: "a.yaml" }));
const guess = (images, remote, own = []) => guessSources({ otherHashes: pins(images), ownHashes: pins(own), remote });

test.each([
  ["ghcr.io/acme/api", "https://github.com/acme/{name}.git", "ghcr.io/acme/*"],
  ["ghcr.io/acme/shop/api", "https://github.com/acme/{name}.git", "ghcr.io/acme/shop/*"],
  ["registry.gitlab.com/acme/shop/api", "https://gitlab.com/acme/shop/{name}.git", "registry.gitlab.com/acme/shop/*"],
  ["registry.example:5000/api", "https://git.example/ops/{name}.git", "registry.example:5000/*"],
  ["{{ .registry }}/api", "https://git.example/ops/{name}.git", "*/api"],
  ["api", "https://git.example/ops/{name}.git", "api"],
  ["", "https://git.example/ops/NAME.git", "a.yaml"],
])("the image %j comes from %s", (image, repository, glob) => {
  expect(guess([image, image], "git@git.example:ops/fleet.git")).toMatchObject([{ repository, globs: [glob] }]);
});

test.each([
  ["https://user:s3cret@git.example:8443/ops/eu/fleet.git", "https://git.example:8443/ops/eu"],
  ["https://s3cret@git.example/ops/fleet/", "https://git.example/ops"],
  ["https://user:12/s3@cret@git.example/ops/fleet", "https://git.example/ops"],
  ["ssh://git@git.example:2222/ops/fleet.git", "https://git.example/ops"],
  ["git@git.example:fleet.git", "https://git.example"],
  ["https://git.example/ops/fleet.git?token=s3cret", "https://git.example.com/OWNER"],
  ["https://git.example/ops'\nmode: warn/fleet.git", "https://git.example.com/OWNER"],
  ["repos/ops/fleet.git", "https://git.example.com/OWNER"],
  ["https://git.example/ops/../fleet.git", "https://git.example.com/OWNER"],
  [undefined, "https://git.example.com/OWNER"],
])("beside the remote %j are %s", (remote, owner) => {
  expect(guess(["api"], remote)[0].repository).toBe(`${owner}/{name}.git`);
});

test("a glob leaves out the images that this repository builds", () => {
  expect(guess(["ghcr.io/acme/api"], undefined, ["ghcr.io/acme/web"])[0].globs).toEqual(["ghcr.io/acme/api"]);
});
