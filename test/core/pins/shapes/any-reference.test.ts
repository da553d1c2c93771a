import { findsNone, reads } from "../table.ts";

reads("a.yaml", [
  ["bundle: quay.io/acme/web:1.2.0", "1 image quay.io/acme/web=1.2.0"],
  ["scan:\n- r.io/a:1.2.0\n- 'registry:5000/b/c:v7'", "2 image r.io/a=1.2.0", "3 image registry:5000/b/c=v7"],
  ["from: 10.0.0.5:5000/web:1.2.0@sha256:ab", "1 image 10.0.0.5:5000/web=1.2.0@sha256:ab"],
  ["url: oci://ghcr.io/acme/web:1.2.0", "1 image ghcr.io/acme/web=1.2.0"],
  ["policy: [oci::r.io/acme/rules:1.2.0]", "1 image r.io/acme/rules=1.2.0"],
  ["env:\n- {name: RELATED, value: r.io/web@sha256:ab}", "2 image r.io/web=@sha256:ab"],
  ["x: ${BASE:-r.io/web:1.2.0}", "1 image r.io/web=1.2.0"],
]);

findsNone("a.yaml", [
  "a: acme/web:1.2.0",
  "a: db.example.com:5432/shop",
  "a: https://example.com/api:8443",
  "a: example.com:8443",
  "a: 10.0.0.5:/exports/data",
  "a: r.io/web",
  "a: 10.0.0.0/24:9090",
  "endpoint: api.example.com/health:9090",
  "a: git@example.com:acme/web.git",
  "a: github.com/acme/tool@v1.2.0",
  "a: example.com/acme/tool@v1.2.0",
  "a: example.com/app/main.go:12",
  "a: [node.kubernetes.io/not-ready:NoSchedule, 'nvidia.com/gpu:2']",
  "volumes: [./data/db:ro, conf.d/app:ro]",
  "a: docker run r.io/web:1.2.0",
  "run: |\n  docker pull r.io/web:1.2.0\n  echo done",
  "examples: [r.io/web:1.2.0]",
]);
