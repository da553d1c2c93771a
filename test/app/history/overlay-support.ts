import { stringify } from "yaml";

export const WEB = "ghcr.io/acme/web";

export const deployment = (name, images) =>
  stringify({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: { template: { spec: { containers: Object.entries(images).map(([name, image]) => ({ name, image })) } } },
  });

export const kustomization = (folder, fields) => ({ [`${folder}/kustomization.yaml`]: stringify(fields) });

export const component = (folder, fields) =>
  kustomization(folder, { apiVersion: "kustomize.config.k8s.io/v1alpha1", kind: "Component", ...fields });
