import { expect, it } from "vitest";
import { pinChanges } from "../../../../service/core/pins/changes.ts";
import { readPins } from "../../../../service/core/pins/files/read.ts";
import { findsNone, found, reads } from "../table.ts";

const WEB = "image r.io/web=1.2.0";

for (const path of ["prod.env", ".env", ".env.production", "app.env.j2"]) {
  reads(path, [
    ["WEB_TAG=1.2.0\nREPLICAS=3", "1 image =1.2.0"],
    ['export web_tag="1.2.0" # why', "1 image =1.2.0"],
    ["  WEB_TAG : '1.2.0'  ", "1 image =1.2.0"],
    ["WEB_IMAGE=acme/web\nWEB_IMAGE_TAG=1.2.0", "2 image acme/web=1.2.0"],
    ["DB_IMAGE_NAME=postgres\nDB_IMAGE_TAG=1.2.0", "2 image postgres=1.2.0"],
    ["WEB_TAG=7\nWEB_TAG=1.2.0", "2 image =1.2.0"],
    ["SIDECAR=r.io/web:1.2.0\nCLI_VERSION=7", `1 ${WEB}`, "2 other =7"],
  ]);
}
findsNone("prod.env", ["# WEB_TAG=1.2.0", "WEB_TAG=$OTHER\nDB=db.example.com:5432/shop", "WEB_TAG=\nPORT=8080"]);
reads(".env.yaml", [["WEB_TAG: 1.2.0", "1 image =1.2.0"]]);
reads("web.container", [["[Container]\nImage=r.io/web:1.2.0\nPublishPort=80:80", `2 ${WEB}`]]);

reads("main.tf", [
  ['resource "a" "b" {\n  image = "r.io/web:1.2.0" // why\n}', `2 ${WEB}`],
  ['variable "image_tag" {\n  type = string\n  default = "1.2.0"\n}', "3 image =1.2.0"],
  [
    'spec {\n  container {\n    image = "a:1.2.0"\n  }\n  container {\n    image = "b:7"\n  }\n}',
    "3 image a=1.2.0",
    "6 image b=7",
  ],
  ['a = jsonencode([{ name = "x", image = "r.io/web:1.2.0" }])', `1 ${WEB}`],
  ['resource "helm_release" "a" {\n  chart = "edge"\n  version = "1.2.0"\n}', "3 chart edge=1.2.0"],
  ['set {\n  name = "image.tag"\n  value = "1.2.0"\n}', "3 image =1.2.0"],
  ['set = [\n  { name = "image.tag", value = "1.2.0" },\n]', "2 image =1.2.0"],
  ['image_name = "postgres"\nimage_tag = "1.2.0"', "2 image postgres=1.2.0"],
  ["values = [<<-EOT\n  image:\n    tag: 1.2.0\n  EOT\n]", "3 image =1.2.0"],
]);
findsNone("main.tf", [
  'image = "r.io/web:${var.tag}"',
  "image = var.image",
  '/* image = "r.io/web:1.2.0" */\n# image = "r.io/web:1.2.0"',
  'terraform {\n  required_version = "1.2.0"\n}\nimage = "debian-cloud/debian-12"',
  "user_data = <<EOT\ndocker run r.io/web:1.2.0\nEOT\n",
]);

reads("fly.toml", [
  ['[build]\nimage = "r.io/web:1.2.0"', `2 ${WEB}`],
  ["[[apps]]\nimage.name = 'a'\nimage.tag = '1.2.0'\n[[apps]]\nimage = 'b:7'", "3 image a=1.2.0", "5 image b=7"],
  ['scan = [\n  "r.io/web:1.2.0",\n]', `2 ${WEB}`],
]);
findsNone("Cargo.toml", ['[package]\nversion = "1.2.0"\n[dependencies]\nimage = "0.25.1"']);

reads("app.libsonnet", [
  ["{ _images+:: {\n  web: 'r.io/web:1.2.0',\n} }", `2 ${WEB}`],
  ["{ image: { repository: 'web', tag: '1.2.0' } }", "1 image web=1.2.0"],
  ["a: container.new(\n  'web',\n  'r.io/web:1.2.0'\n) + container.withPorts([]),", `3 ${WEB}`],
  ["container.new('web', 'r.io/web:1.2.0')", `1 ${WEB}`],
]);
findsNone("app.jsonnet", ["{ image: 'r.io/web:v' + tag }", "{ image: 'r.io/web:1.%s' % minor }"]);
reads("app.cue", [
  ['image_tag: "1.2.0" @tag(v)\nimage: string & "b:7"', "1 image =1.2.0", "2 image b=7"],
  ['web: spec: image: "r.io/web:1.2.0"', `1 ${WEB}`],
  ['#Web: {\n\timage: tag: string | *"1.2.0"\n}', "2 image =1.2.0"],
]);
reads("task.json.tpl", [['[{"name": "${name}", "cpu": ${cpu},\n "image": "r.io/web:1.2.0"}]', `2 ${WEB}`]]);

for (const path of ["a.yaml.j2", "values.gotmpl", "templates/a.yaml"]) {
  reads(path, [
    [
      "{{- if .a }}\nimage:\n  name: {{ .name }}\n  {{- /* why */}}\n  tag: 1.2.0\n{{- end }}",
      "5 image {{ .name }}=1.2.0",
    ],
    ["{{ if .a }}\nimage:\n  r.io/web:1.2.0\n{{ end }}", `3 ${WEB}`],
    ["{{ if .a }}\nv: &v 1.2.0\nimage:\n  tag: *v\n{{ end }}", "2 image =1.2.0"],
    ["{{ if .a }}\nd: &d\n  chart: edge\nreleases:\n- <<: *d\n  version: 1.2.0\n{{ end }}", "6 chart edge=1.2.0"],
    ["{% if a %}\nimage: a:1.2.0\n{% else %}\nimage: b:7\n{% endif %}", "2 image a=1.2.0", "4 image b=7"],
    ["{{ range .a }}\nreleases:\n- name: a\n  chart: c/edge\n  version: 1.2.0\n{{ end }}", "5 chart c/edge=1.2.0"],
    ["{{ if .a }}\nimage: {name: web, tag: '1.2.0'}\n{{ end }}", "2 image web=1.2.0"],
    ["{{ if .a }}\nvalues: |\n  {{ if .b }}\n  image: r.io/web:1.2.0\n  {{ end }}\n{{ end }}", `4 ${WEB}`],
  ]);
  findsNone(path, [
    '{{ if .a }}\nimage: "web:{{ .tag }}"\nversion: 1.2.0\n{{ end }}',
    "{{/*\nimage: web:1.2.0\n*/}}\n{{ end }}\na: b",
    "{{ if .a }}\nrun: |\n  docker run r.io/web:1.2.0\n{{ end }}",
  ]);
}

it("keeps a pin's place when its file becomes a template", () => {
  const pod =
    "kind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n  - name: b\n    image: web:1\n  - name: c\n    image: api:1\n";
  const places = (text) => readPins("a.yaml", text).pins.map(({ document, place }) => [document, place]);
  expect(places(`{{ if .a }}\n${pod}{{ end }}\n`)).toEqual(places(pod));
});

reads("tags/prod/web", [
  ["# why\n---\nimage_tag: v1.2.0\npromote: true", "3 image =v1.2.0"],
  ["%YAML 1.2\n---\n$schema: a\nimage_tag: 1.2.0", "4 image =1.2.0"],
]);
findsNone("LICENSE", [
  "MIT License\n\nimage: web:1.2.0",
  "#!/bin/sh\nimage: web:1.2.0",
  "- image: web:1.2.0",
  "image: web:1.2.0\n\tdocker build .",
]);

it("reads a file with no extension up to 64 KiB", () => {
  const padded = (bytes) => "image_tag: 7\n".padEnd(bytes, "#");
  expect([found("web", padded(65_536)), found("web", padded(65_537))]).toEqual([["1 image =7"], []]);
});

it.each(["a.env", "a.tf", "a.toml", "a.cue", "a.j2", "a.yaml", "web", "Dockerfile"])(
  "%s survives runs of any piece",
  (path) => {
    const pieces = [
      "{{",
      "{{/*",
      "{%",
      "{#",
      "{",
      "[",
      '"',
      "'",
      "<<A\n",
      "/*",
      "- ",
      "a:",
      "a: ",
      "a=",
      " ",
      "\n",
      "#\n",
      "/a",
    ];
    pieces.push("${A:-", "?ref=&", "# renovate: a=b\n", "a: 1\n", "ARG A=$A$A\n", "\\", '\\"');
    for (const piece of pieces) {
      for (const lines of [1, 3]) {
        const body = `${piece.repeat(10_000 / lines / piece.length)}\n`.repeat(lines);
        expect(readPins(path, `image: r.io/a:1 # highwater: a\n{{ a }}: ${body}`).pins).toBeInstanceOf(Array);
      }
    }
  },
);

const pg = (tag) => `r.io/pg:${tag}`;
const service = (name, tag) => `[[svc]]\nname = "${name}"\n[svc.run]\nimage = "${pg(tag)}"\n`;
const call = (name, tag) => `c.new('${name}', '${pg(tag)}')`;

it.each([
  ["a.toml", service("a", "16.1"), service("b", "17.0") + service("a", "16.0"), ["16.1>16.0"]],
  ["a.jsonnet", `{a: ${call("a", "16.1")}, b: ${call("b", "14.1")}}`, `{b: ${call("b", "16.2")}}`, ["14.1>16.2"]],
  ["a.jsonnet", `[${call("a", "16.1")}, ${call("b", "14.1")}]`, `[${call("b", "16.2")}]`, ["14.1>16.2"]],
  ["a.yaml", `a: ["${pg("20.1")}", "${pg("18.1")}"]`, `a: ["${pg("18.2")}"]`, ["18.1>18.2"]],
  ["a.yaml", `a: ["${pg("2.0")}", "${pg("1.0")}"]`, `a: ["${pg("1.1")}", "${pg("2.1")}"]`, ["1.0>1.1", "2.0>2.1"]],
  ["a.yaml", `a: ["${pg("2.0")}", "${pg("1.0")}"]`, `a: ["${pg("1.5")}", "${pg("1.6")}"]`, ["2.0>1.5", "1.0>1.6"]],
])("in %s, tells apart the pins of one image in %j", (path, before, after, expected) => {
  const side = (text) => ({ blob: text, filePins: readPins(path, text) });
  const changes = pinChanges([{ path, before: side(before), after: side(after) }]).filter(
    (it) => it.before && it.after,
  );
  expect(changes.map((it) => `${it.before.tag}>${it.after.tag}`)).toEqual(expected);
});
