import { stringify } from "yaml";
import { UserError } from "../../../core/errors.ts";
import { POLICY_FILE } from "../../../core/policy/types.ts";
import { CONFIG_FILE, parseConfig } from "../hook/config.ts";
import { HOOK_PATHS, OWN_HOOKS } from "../hosts/gitlab.ts";
import type { Bundle, BundleInput } from "./bundle.ts";
import { CA_FILE, hooksFolder, scriptWithSettings } from "./parts.ts";
import { hooksTarball, type TarEntry } from "./tarball.ts";

const PACKAGE = {
  storage: "/var/opt/gitlab/git-data/repositories",
  hooks: "/var/opt/gitlab/gitaly/custom_hooks",
  config: "/var/opt/gitlab/gitaly/config.toml",
  asGit: "sudo -u git env PATH=/opt/gitlab/embedded/bin:/usr/bin:/bin",
};
const CHART = { storage: "/home/git/repositories", hooks: "/home/git/custom_hooks", configMap: "highwater-hooks" };

const inTarball = (path: string): string => `${OWN_HOOKS}/${path}`;

/** A command that sends the history of every project that has opted in. */
function syncAll({ storage, hooks }: { storage: string; hooks: string }): string {
  const projects = `${storage}/@hashed/*/*/*[0-9a-f].git ${storage}/@cluster/repositories/*/*/*`;
  const hasOptedIn = `git cat-file -e HEAD:${POLICY_FILE} 2>/dev/null`;
  return `sh -c 'for GIT_DIR in ${projects}; do export GIT_DIR; if ${hasOptedIn}; then ${hooks}/${HOOK_PATHS[0]} sync || exit; fi; done'`;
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
      `     ${PACKAGE.asGit} gitaly hooks set --storage STORAGE --repository RELATIVE_PATH --config ${PACKAGE.config} < ${out}`,
      "2. Send the history, which also tries the URL and the token:",
      `     ${PACKAGE.asGit} sh -c 'cd ${PACKAGE.storage}/RELATIVE_PATH && ${hooks[0]} sync'`,
    ],
  };
}

export function globalBundle({ config, out }: BundleInput): Bundle {
  return {
    content: hooksFolder(config),
    steps: [
      "1. On every Gitaly node, copy the files into its custom_hooks_dir. The user git must be able to read the token:",
      `     sudo chown -R git:git ${out} && sudo cp -Rp ${out}/. ${PACKAGE.hooks}`,
      "2. Check that custom_hooks_dir is set: in gitlab.rb, under gitaly['configuration'] and hooks.",
      `3. Commit a ${POLICY_FILE} to each project that is to be guarded. Send their history, and try the URL and the token:`,
      `     ${PACKAGE.asGit} ${syncAll(PACKAGE)}`,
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
    metadata: { name: CHART.configMap },
    data: { highwater: scriptWithSettings(config) },
  };
  const values = ["preReceive", "postReceive"].map(
    (it) => `--set global.gitaly.hooks.${it}.configmap=${CHART.configMap}`,
  );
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
      `3. Commit a ${POLICY_FILE} to each project that is to be guarded. Send their history, and try the URL and the token:`,
      `     kubectl exec -n NAMESPACE GITALY_POD -c gitaly -- ${syncAll(CHART)}`,
    ],
  };
}
