import { findsNone, reads } from "../table.ts";

reads("shop/Chart.yaml", [
  ['name: shop\nversion: 3.5.5\nappVersion: "1.2.0"', "2 chart shop=3.5.5", "3 chart shop=1.2.0"],
  ["name: shop\n# renovate: datasource=docker depName=acme/shop\nappVersion: 1.2.0", "3 image shop=1.2.0"],
]);

findsNone("shop/Chart.yaml", ["apiVersion: v2\nkubeVersion: 1.2.0\nannotations: {version: 1.2.0}"]);
findsNone("shop/values.yaml", ["name: shop\nversion: 1.2.0\nappVersion: 1.2.0"]);
