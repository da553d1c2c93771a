import { findsNone, reads } from "../table.ts";

const comment = (datasource) => `# renovate: datasource=${datasource} depName=acme/web`;

reads("a.yaml", [
  [`${comment("docker")}\nrelease: 1.2.0`, "2 image acme/web=1.2.0"],
  [`release: 1.2.0 ${comment("helm")}`, "1 chart acme/web=1.2.0"],
  [`a:\n  ${comment("github-releases")}\n  - v1.2.0`, "3 other acme/web=v1.2.0"],
  [`env:\n${comment("npm")}\n- name: CLI\n  value: 1.2.0`, "4 other acme/web=1.2.0"],
  [`${comment("docker")}\nuses: acme/api:1.2.0`, "2 image acme/api=1.2.0"],
  [`${comment("github-tags")}\nurl: https://g.io/acme/web/v1.2.0/crds.yaml`, "2 other acme/web=v1.2.0"],
  ["# renovate: image=acme/web\nrelease: 1.2.0", "2 image acme/web=1.2.0"],
  [`image:\n  ${comment("github-releases")}\n  tag: 1.2.0`, "3 image =1.2.0"],
  [`chart: edge\n${comment("docker")}\nversion: 1.2.0`, "3 chart edge=1.2.0"],
]);
reads("a.env", [[`${comment("docker")}\nWEB_VERSION=1.2.0`, "2 image acme/web=1.2.0"]]);
reads("Dockerfile", [[`FROM a\n${comment("npm")}\nENV CLI=1.2.0`, "3 other acme/web=1.2.0"]]);

findsNone("a.yaml", [
  "# renovate: ignore\nrelease: 1.2.0",
  `${comment("helm")}\nchart: k8s-gateway`,
  `${comment("docker")}\n\nrelease: 1.2.0`,
  `# old: 1.0.0 ${comment("docker")}\nreplicas: 3`,
]);
