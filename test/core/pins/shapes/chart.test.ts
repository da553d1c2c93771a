import { findsNone, reads } from "../table.ts";

const release = (version) =>
  `kind: HelmRelease\nspec:\n  chart:\n    spec:\n      chart: edge\n      version: ${version}`;

reads("a.yaml", [
  [release("1.2.0"), "6 chart edge=1.2.0"],
  [release("'>=2.0.0 <3'"), "6 chart edge=>=2.0.0 <3"],
  [release("^4.1.0-0"), "6 chart edge=^4.1.0-0"],
  [release('1.2.0 # {"$imagepolicy": "ns:edge:tag"}'), "6 image =1.2.0"],
  ["kind: HelmRelease\nspec: {chart: {spec: {version: 1.2.0}}}", "2 chart =1.2.0"],
  ["patch: |\n  - {op: replace, path: /spec/chart/spec/version, value: 1.2.0}", "2 chart =1.2.0"],
  ["kind: HelmRelease\nspec:\n  chart: {repository: 'https://c.io', name: edge, version: 1.2.0}", "3 chart edge=1.2.0"],
  [
    "templatePatch: |\n  {{- if .a }}\n  source:\n    chart: shop\n    targetRevision: 1.2.0\n  {{- end }}",
    "5 chart shop=1.2.0",
  ],
  ["source: {repoURL: c.io, chart: shop, targetRevision: 1.2.0}", "1 chart shop=1.2.0"],
  [
    "template:\n  sources:\n  - {repoURL: c.io, chart: a, targetRevision: 1.2.0}\n  - {repoURL: c.io, chart: b, targetRevision: 3.x}",
    "3 chart a=1.2.0",
    "4 chart b=3.x",
  ],
  ["releases:\n- {name: a, chart: acme/edge, version: 1.2.0}", "2 chart acme/edge=1.2.0"],
  ["releases:\n- {name: a, chart: 'oci://r.io/edge', version: 1.2.0}", "2 chart r.io/edge=1.2.0"],
  ["releases:\n- {name: edge, inherit: [{template: t}], version: 1.2.0}", "2 chart edge=1.2.0"],
  ["helmCharts:\n- {name: edge, repo: 'https://c.io', version: 1.2.0}", "2 chart edge=1.2.0"],
  ["kind: HelmChartInflationGenerator\nname: edge\nversion: 1.2.0+4a52f5d", "3 chart edge=1.2.0+4a52f5d"],
  ["helmChartInflationGenerator:\n- {chartName: edge, chartVersion: 1.2.0}", "2 chart edge=1.2.0"],
]);

for (const path of ["Chart.yaml", "a/requirements.yaml"]) {
  reads(path, [["dependencies:\n- name: redis\n  version: 1.2.0", "3 chart redis=1.2.0"]]);
}

findsNone("a.yaml", [
  "dependencies:\n- {name: redis, version: 1.2.0}\nchart: {}",
  "releases:\n- {name: spring, version: 1.2.0}\nchart: {}",
  "chart: pie\nversion: see the notes",
]);
