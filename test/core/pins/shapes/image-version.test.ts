import { findsNone, reads } from "../table.ts";

reads("a.yaml", [
  ["app:\n  image: acme/web\n  version: 1.2.0", "3 image acme/web=1.2.0"],
  ["{version: '1.2.0', image: web}", "1 image web=1.2.0"],
  ["app: {image: web, version: 1.2.0, digest: '', useLatestTag: false}", "1 image web=1.2.0"],
  ["image: web\nversion: 1.2.0 # renovate: datasource=helm depName=edge", "2 chart edge=1.2.0"],
  ["app: {image: 'web:7', version: 3}", "1 image web=7"],
  ["app: {image: web, tag: 1.2.0, version: 3}", "1 image web=1.2.0"],
  ["app: {image: web, imageTag: 1.2.0, version: 3}", "1 image web=1.2.0"],
]);

findsNone("a.yaml", [
  "{source: acme/ecs/aws, version: 1.2.0, image: r.io/web}",
  "version: 1.2.0\nservices: {a: {image: web}}",
  "{image: logo.png, version: 2}",
  "version: 3",
]);
