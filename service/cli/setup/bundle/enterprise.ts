import { POLICY_FILE } from "../../../core/policy/types.ts";
import type { Bundle, BundleInput } from "./bundle.ts";
import { scriptWithSettings } from "./parts.ts";

/** Enterprise Server gives all hooks of a push 5 s in total, and ours needs a moment to report a timeout. */
const LONGEST_DEADLINE_MS = 4000;

const ENABLE = {
  "opt-in": `Enable the hook. It guards the repositories that have a ${POLICY_FILE}.`,
  every: "Enable the hook. It guards every repository that it is enabled for.",
  one: "Enable the hook for the token's repository alone.",
};

export function enterpriseBundle({ config, out }: BundleInput): Bundle {
  const warnings = [];
  if (config.token) warnings.push("The script holds the token. Keep it in a repository that only administrators read.");
  if (Number(config.deadline_ms) > LONGEST_DEADLINE_MS) {
    warnings.push("Enterprise Server ends all hooks after 5s, and refuses the push. Give a --deadline of 4s or less.");
  }
  return {
    content: scriptWithSettings({ ...config, sync_id: config.scope && "OWNER/NAME" }),
    isExecutable: true,
    warnings,
    steps: [
      "1. Commit the script, as an executable, to the default branch of a private repository on the instance.",
      "2. Send the history of each repository from a fresh clone, which also tries the URL and the token:",
      `     git clone --mirror CLONE_URL mirror.git && GIT_DIR=mirror.git sh ${out} sync OWNER/NAME`,
      "3. As a site administrator, add the script as a pre-receive hook, in an environment that has git and curl.",
      `4. ${ENABLE[config.scope ?? "one"]}`,
    ],
  };
}
