import { stringify } from "yaml";
import { UserError } from "../../../core/errors.ts";
import { POLICY_FILE } from "../../../core/policy/types.ts";
import { CONFIG_FILE, type HookConfig, parseConfig } from "../hook/config.ts";
import { FIND_REPLICA, PACKAGE_CONFIG, withGitalyGit } from "../hook/gitaly-advice.ts";
import { HOOK_PATHS, OWN_HOOKS } from "../hosts/gitlab.ts";
import type { Bundle, BundleInput } from "./bundle.ts";
import { CA_FILE, hooksFolder, scriptWithSettings } from "./parts.ts";
import { hooksTarball, type TarEntry } from "./tarball.ts";

interface Server {
  storage: string;
  hooks: string;
  config: string;
  /** Runs the command that follows as Gitaly's user. */
  shell: string;
}

const PACKAGE: Server = {
  storage: "/var/opt/gitlab/git-data/repositories",
  hooks: "/var/opt/gitlab/gitaly/custom_hooks",
  config: PACKAGE_CONFIG,
  shell: "sudo -u git env PATH=/opt/gitlab/embedded/bin:/usr/bin:/bin",
};
const CHART: Server = {
  storage: "/home/git/repositories",
  hooks: "/home/git/custom_hooks",
  config: "/etc/gitaly/config.toml",
  shell: "kubectl exec -n NAMESPACE GITALY_POD -c gitaly --",
};
const CONFIG_MAP = "highwater-hooks";

const inTarball = (path: string): string => `${OWN_HOOKS}/${path}`;

function syncStep({ scope }: HookConfig): string {
  return scope === "every"
    ? "3. Every project is guarded. Send their history, and try the URL and the token:"
    : `3. Commit a ${POLICY_FILE} to each project that is to be guarded. Send their history, and try the URL and the token:`;
}

/** A command that sends the history of every guarded project. */
function syncAll({ storage, hooks }: Server): string {
  return `sh -c 'cd ${storage} && ${hooks}/${HOOK_PATHS[0]} sync-all'`;
}

/** The node may have no git but the one inside Gitaly, or one that is too old for reftable. */
function withEitherGit({ shell, config }: Server, command: string): string[] {
  return [
    `     ${shell} ${command}`,
    "   If that says that git cannot read a repository, use Gitaly's own git:",
    `     ${shell} ${withGitalyGit(config)} ${command}`,
  ];
}

export function tokenInTarball(entries: TarEntry[]): string | undefined {
  const config = entries.find(({ header }) => header.name === inTarball(CONFIG_FILE));
  return config && parseConfig(config.content.toString()).token;
}

export async function projectBundle({ config, out }: BundleInput, existing?: TarEntry[]): Promise<Bundle> {
  const hooks = HOOK_PATHS.map(inTarball);
  const foreign = existing?.find(
    ({ header, content }) => hooks.includes(header.name) && !content.includes("# Highwater's hook."),
  );
  if (foreign) throw new UserError(`${foreign.header.name} is a hook of yours. Give it another name.`);
  const ours = [...hooks, inTarball(CONFIG_FILE), inTarball(CA_FILE)];
  const kept = existing?.filter(({ header }) => !ours.includes(header.name)) ?? [];
  return {
    content: await hooksTarball(hooksFolder(config), kept),
    warnings: existing ? [] : ['"gitaly hooks set" replaces all hooks of the project. If it has any, give --merge.'],
    steps: [
      "1. On the Gitaly node, with the storage name and relative path from the project's page in the Admin area:",
      `     ${PACKAGE.shell} gitaly hooks set --storage STORAGE --repository RELATIVE_PATH --config ${PACKAGE.config} < ${out}`,
      "   With Gitaly Cluster, first run this with those two on a Praefect node:",
      `     ${PACKAGE.shell} ${FIND_REPLICA}`,
      '   Then set the hooks on every node that it lists, with that node\'s storage, and its "Replica Path" as RELATIVE_PATH.',
      "2. On one node, send the history, which also tries the URL and the token:",
      ...withEitherGit(PACKAGE, `sh -c 'cd ${PACKAGE.storage}/RELATIVE_PATH && ${hooks[0]} sync'`),
    ],
  };
}

export function globalBundle({ config, out }: BundleInput): Bundle {
  return {
    content: hooksFolder(config),
    steps: [
      "1. On every Gitaly node, copy the files into its custom_hooks_dir. The user git must be able to read the token:",
      `     sudo chown -R git:git ${out} && sudo cp -Rp ${out}/. ${PACKAGE.hooks}`,
      "2. Check that custom_hooks_dir is that folder: in gitlab.rb, under gitaly['configuration'] and hooks.",
      syncStep(config),
      ...withEitherGit(PACKAGE, syncAll(PACKAGE)),
    ],
  };
}

/**
 * The chart mounts the ConfigMap as pre-receive.d and makes every key executable, so script and settings share one key.
 */
export function chartBundle({ config, out }: BundleInput): Bundle {
  const configMap = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: CONFIG_MAP },
    data: { highwater: scriptWithSettings(config) },
  };
  const values = ["preReceive", "postReceive"].map((it) => `--set global.gitaly.hooks.${it}.configmap=${CONFIG_MAP}`);
  return {
    content: stringify(configMap, { lineWidth: 0, blockQuote: "literal" }),
    warnings: config.token
      ? ["The ConfigMap holds the token, for anyone who may read ConfigMaps. To use a Secret, give --token-file."]
      : [],
    steps: [
      "1. Create the ConfigMap in GitLab's namespace. If the chart has hook ConfigMaps already, add its key to those:",
      `     kubectl apply -n NAMESPACE -f ${out}`,
      "2. Add these values to the release:",
      `     ${values.join(" ")}`,
      syncStep(config),
      ...withEitherGit(CHART, syncAll(CHART)),
    ],
  };
}
