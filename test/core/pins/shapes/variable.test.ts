import { findsNone, reads } from "../table.ts";

const substitute = (...lines) => `spec:\n  postBuild:\n    substitute:\n${lines.map((it) => `      ${it}\n`).join("")}`;
const parameters = (name) => `helm:\n  parameters:\n  - name: ${name}\n    value: 1.2.0`;

reads("a.yaml", [
  ["api_docker_tag: 1.2.0", "1 image =1.2.0"],
  ["a: {DockerTag: 1.2.0, dockerImage: acme/web}", "1 image acme/web=1.2.0"],
  [substitute("webTag: 1.2.0"), "4 image =1.2.0"],
  [substitute("WEB_REPOSITORY: acme/web", "WEB_TAG: 1.2.0"), "5 image acme/web=1.2.0"],
  [substitute("WEB_IMAGE: v1.2.0"), "4 image =v1.2.0"],
  [substitute("WEB_IMAGE: main-12-abcdef"), "4 image =main-12-abcdef"],
  [substitute("CLI_VERSION: 1.2.0"), "4 other =1.2.0"],
  [substitute('APP_VERSION: 1.2.0 # {"$imagepolicy": "ns:web:tag"}'), "4 image =1.2.0"],
  [parameters("web.releaseTag"), "4 image =1.2.0"],
  [parameters("global.imageVersion"), "4 image =1.2.0"],
]);

findsNone("a.yaml", [
  "webTag: 1.2.0\nimage: web",
  "CLI_VERSION: 1.2.0\nimage: web",
  substitute("USE_TAG: 'true'", "REPLICAS: '3'"),
  parameters("schemaVersion"),
]);
