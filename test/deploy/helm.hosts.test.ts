import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments, stringify } from "yaml";
import { registryGlobs, sourceGlobs } from "../../service/cli/commands/options.ts";
import { readBasePolicy } from "../../service/infra/policy/files.ts";
import { highwater, ROOT, run, scratch } from "../support/process.ts";
import { tool } from "../support/tools.ts";

const CHART = join(ROOT, "deploy/helm/highwater");
const FULL = {
  replicas: 3,
  database: { existingSecret: "postgres" },
  secret: { existingSecret: "ours", key: "signing" },
  github: { appId: 1234567, existingSecret: "app", apiUrl: "https://github.example/api/v3" },
  signing: { existingSecret: "signer", key: "git.asc", committer: "Gate, Ltd <gate@example.test>" },
  publicUrl: "https://highwater.example",
  serviceMonitor: { enabled: true, labels: { release: "prometheus" } },
  extraEnv: [{ name: "HIGHWATER_RETENTION", value: "30d" }],
};
const EVIDENCE = {
  evidence: {
    allowSource: ["https://git.example/{shop,ops}/*", "git@git.example:shop/**"],
    allowRegistry: ["*.example:5000", "ghcr.io"],
    behindAfter: "2h",
  },
  registryCredentials: { existingSecret: "pull" },
  gitCredentials: { existingSecret: "git" },
  privateCa: { existingConfigMap: "trust", key: "bundle.pem" },
};
const ORGANISATION = {
  basePolicy: { policy: { throttle: "off", hold: 1_209_600, rollbackBy: ["*"], fixed: ["mode", "ignore", "order"] } },
  gitea: { url: "https://git.example", existingSecret: "forge" },
  oidc: {
    issuer: "https://git.example",
    clientId: "gate",
    existingSecret: "client",
    roles: ["ops:oncall=operator:ops/*", "cn=dev,ou=groups=viewer"],
  },
  publicUrl: "https://highwater.example",
  podAnnotations: { team: "platform" },
};
const OLDER_VALUES = {
  basePolicy: null,
  gitea: null,
  oidc: null,
  signing: null,
  evidence: null,
  registryCredentials: null,
  gitCredentials: null,
  privateCa: null,
};

function helm(args, values) {
  const env = { HOME: scratch("helm"), KUBECONFIG: "/dev/null" };
  return run(tool("helm"), [...args, CHART, "--values", "-"], { env, input: stringify(values) });
}

async function render(values) {
  const { status, stdout, text } = await helm(["template", "gate"], values);
  expect(status, text).toBe(0);
  return Object.fromEntries(parseAllDocuments(stdout).map((it) => [it.get("kind"), it.toJS()]));
}

test.each([{}, FULL, EVIDENCE, ORGANISATION, OLDER_VALUES])("helm lint passes %#", async (values) => {
  const { status, text } = await helm(["lint", "--strict"], values);
  expect(status, text).toBe(0);
});

test("by default: one replica of this release, not root, with probes, a volume and a secret that is kept", async () => {
  const { StatefulSet, Secret, Service, ...others } = await render({});
  const { metadata, spec: pod } = StatefulSet.spec.template;
  expect(others).toEqual({});
  expect(StatefulSet.spec).toMatchObject({ replicas: 1, volumeClaimTemplates: [{ metadata: { name: "data" } }] });
  expect(metadata.labels).toMatchObject(Service.spec.selector);
  expect(pod.securityContext.runAsNonRoot).toBe(true);
  expect(pod.containers[0]).toMatchObject({
    image: `highwater:${JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version}`,
    livenessProbe: { httpGet: { path: "/healthz" } },
    readinessProbe: { httpGet: { path: "/readyz" } },
  });
  expect(pod.volumes[1].secret.secretName).toBe(Secret.metadata.name);
  expect(atob(Secret.data.secret)).toHaveLength(64);
  expect(Secret.metadata.annotations).toEqual({ "helm.sh/resource-policy": "keep" });
});

test("with everything on, each variable is a setting of serve and each mount has its volume", async () => {
  const { StatefulSet, PodDisruptionBudget, ServiceMonitor, Service, Secret } = await render(FULL);
  const { containers, volumes } = StatefulSet.spec.template.spec;
  const [{ env, volumeMounts }] = containers;
  const { stdout: help } = await highwater(["serve", "--help"]);
  expect(help.match(/HIGHWATER_\w+/g)).toEqual(expect.arrayContaining(env.map(({ name }) => name)));
  expect(env).toContainEqual({ name: "HIGHWATER_GITHUB_APP_ID", value: "1234567" });
  expect(env).toContainEqual({
    name: "HIGHWATER_DATABASE",
    valueFrom: { secretKeyRef: { name: "postgres", key: "url" } },
  });
  expect(volumeMounts.map(({ name }) => name)).toEqual(["data", ...volumes.map(({ name }) => name)]);
  expect(volumes[1].secret).toEqual({ secretName: "ours", items: [{ key: "signing", path: "secret" }] });
  expect(volumes[3].secret).toEqual({ secretName: "signer", items: [{ key: "git.asc", path: "key" }] });
  expect(env).toContainEqual({ name: "HIGHWATER_SIGNING_KEY", value: `${volumeMounts[4].mountPath}/key` });
  expect(env).toContainEqual({ name: "HIGHWATER_COMMITTER", value: FULL.signing.committer });
  expect(Secret).toBeUndefined();
  expect(PodDisruptionBudget.spec).toEqual({ maxUnavailable: 1, selector: StatefulSet.spec.selector });
  expect(Service.metadata.labels).toMatchObject(ServiceMonitor.spec.selector.matchLabels);
  expect(Service.metadata.labels[ServiceMonitor.spec.jobLabel]).toBe("highwater");
});

/** The container's variables, with `files` ("OBJECT/KEY") mounted below a scratch folder as its volumes say. */
async function containerWith(values, files) {
  const { containers, volumes } = (await render(values)).StatefulSet.spec.template.spec;
  const [{ env, volumeMounts }] = containers;
  const root = scratch();
  for (const { name, secret, configMap } of volumes) {
    const { mountPath } = volumeMounts.find((it) => it.name === name);
    for (const { key, path } of (secret ?? configMap)?.items ?? []) {
      const file = join(root, mountPath, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, files[`${secret?.secretName ?? configMap.name}/${key}`] ?? "");
    }
  }
  return Object.fromEntries(env.map(({ name, value }) => [name, value?.replaceAll("/etc/", `${root}/etc/`)]));
}

test("the service reads the allowed sources and registries as the values list them", async () => {
  const env = await containerWith(EVIDENCE, {});
  const { stdout: help } = await highwater(["serve", "--help"]);
  expect(help.match(/HIGHWATER_\w+/g)).toEqual(
    expect.arrayContaining(
      Object.keys(env)
        .join()
        .match(/HIGHWATER_\w+/g),
    ),
  );
  expect({
    allowSource: sourceGlobs(env.HIGHWATER_ALLOW_SOURCE),
    allowRegistry: registryGlobs(env.HIGHWATER_ALLOW_REGISTRY),
    behindAfter: env.HIGHWATER_BEHIND_AFTER,
  }).toEqual(EVIDENCE.evidence);
});

test("credentials and the CA are where their variables say, and git gives a password only to its host", async () => {
  const env = await containerWith(EVIDENCE, {
    "pull/.dockerconfigjson": "docker",
    "trust/bundle.pem": "certificates",
    "git/git-credentials": "https://gate:s3cret@git.example\n",
  });
  const paths = [join(env.DOCKER_CONFIG, "config.json"), env.NODE_EXTRA_CA_CERTS, env.GIT_SSL_CAINFO];
  expect(paths.map((path) => readFileSync(path, "utf8"))).toEqual(["docker", "certificates", "certificates"]);
  const credential = (action, input) =>
    run("git", ["credential", action], { env: { ...env, GIT_TERMINAL_PROMPT: "0" }, input });
  const { stdout: filled } = await credential("fill", "url=https://git.example/shop/cart.git\n");
  expect(filled).toContain("password=s3cret");
  expect(await credential("reject", filled)).toMatchObject({ status: 0, text: "" });
  expect(await credential("fill", "url=https://git.example/shop/cart.git\n")).toMatchObject({ stdout: filled });
  expect(await credential("fill", "url=https://other.example/cart.git\n")).toMatchObject({ status: 128, stdout: "" });
});

test("the base policy in the values reaches the service whole, and a change restarts the pods", async () => {
  const { ConfigMap, StatefulSet } = await render(ORGANISATION);
  const files = { [`${ConfigMap.metadata.name}/base-policy.yaml`]: ConfigMap.data["base-policy.yaml"] };
  const env = await containerWith(ORGANISATION, files);
  expect(readBasePolicy({ basePolicy: env.HIGHWATER_BASE_POLICY })).toMatchObject({
    written: { throttle: 0, hold: 14 * 86_400_000, rollbackBy: ["*"] },
    fixed: ["mode", "ignore", "order"],
  });
  const text = '# As text.\nbranches: ["1.10"]\n';
  const changed = await render({ ...ORGANISATION, basePolicy: { policy: text } });
  expect(changed.ConfigMap.data["base-policy.yaml"]).toBe(text);
  const [before, after] = [StatefulSet, changed.StatefulSet].map(({ spec }) => spec.template.metadata.annotations);
  expect(after).toMatchObject({ team: "platform" });
  expect(after).not.toEqual(before);
});

test("a ConfigMap of one's own, Gitea's token and the client's secret are where their variables say", async () => {
  const values = { ...ORGANISATION, basePolicy: { existingConfigMap: "rules", key: "all.yaml" } };
  const env = await containerWith(values, { "rules/all.yaml": "a", "forge/token": "b", "client/client-secret": "c" });
  const paths = [env.HIGHWATER_BASE_POLICY, env.HIGHWATER_GITEA_TOKEN_FILE, env.HIGHWATER_OIDC_CLIENT_SECRET_FILE];
  expect(paths.map((path) => readFileSync(path, "utf8"))).toEqual(["a", "b", "c"]);
  expect(env.HIGHWATER_OIDC_ROLE.split("\n")).toEqual(ORGANISATION.oidc.roles);
  const { stdout: help } = await highwater(["serve", "--help"]);
  expect(help.match(/HIGHWATER_\w+/g)).toEqual(expect.arrayContaining(Object.keys(env)));
});

test.each([
  [{ basePolicy: { policy: { hold: "1h" }, existingConfigMap: "rules" } }, "not both"],
  [{ gitea: { url: "https://git.example" } }, "need both"],
  [{ ...ORGANISATION, publicUrl: "" }, "Sign-in needs all of"],
  [{ oidc: { issuer: "https://git.example" }, publicUrl: "https://highwater.example" }, "Sign-in needs all of"],
  [{ replicas: 2 }, "Replicas on SQLite"],
  [{ github: { appId: 1 } }, "needs both"],
])("%j is refused", async (values, cause) => {
  expect(await helm(["template", "gate"], values)).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
});
