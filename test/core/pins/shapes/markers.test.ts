import { findsNone, reads } from "../table.ts";

const MARKED = "image acme/web=1.2.0";

reads("a.yaml", [
  ["a: 7\n# highwater: acme/web\nrelease: 1.2.0\nb: 8", `3 ${MARKED}`],
  ['# {"$imagepolicy": "ns:web:tag"}\nrelease: 1.2.0', "2 image =1.2.0"],
  ["values: |\n  # highwater: acme/web\n  release: 1.2.0\n", `3 ${MARKED}`],
]);
reads("tags/prod", [["release: 1.2.0 # highwater: acme/web", `1 ${MARKED}`]]);
reads("a.env", [["RELEASE=1.2.0 // highwater: acme/web", `1 ${MARKED}`]]);
reads("a.toml", [['[web]\n# highwater: acme/web\nrelease = "1.2.0"', `3 ${MARKED}`]]);
reads("a.tf", [['locals {\n  release = "1.2.0" # {"$imagepolicy": "ns:web:tag"}\n}', "2 image =1.2.0"]]);
reads("a.jsonnet", [
  ["{\n  release: '1.2.0', // highwater: acme/web\n}", `2 ${MARKED}`],
  ["// highwater: acme/web\nlocal release = '1.2.0';", `2 ${MARKED}`],
  ["web.withRelease('1.2.0') // highwater: acme/web", `1 ${MARKED}`],
]);
reads("run.sh.j2", [["{% if a %}\nexport RELEASE=1.2.0 # highwater: acme/web\n{% endif %}", `2 ${MARKED}`]]);
reads("Dockerfile", [["FROM a\n# highwater: acme/web\nARG RELEASE=1.2.0", `3 ${MARKED}`]]);
reads("Dockerfile", [["FROM a\n# highwater: acme/web\nENV RELEASE=1.2.0 WORKERS=4", `3 ${MARKED}`]]);
reads("a.toml", [['web = { release = "1.2.0", workers = "4" } # highwater: acme/web', `1 ${MARKED}`]]);
reads("a.yaml", [["# highwater: acme/web\nweb: {release: 1.2.0, workers: 4}", `2 ${MARKED}`]]);

findsNone("a.yaml", [
  "# release: 1.0.0 # highwater: acme/web\nreplicas: 3",
  "# highwater: guards this file\nreplicas: 3",
]);
findsNone("run.sh", ["RELEASE=1.2.0 # highwater: acme/web"]);
