import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { filesAt } from "../../../../app/history/files-at.ts";
import { policyAt } from "../../../../app/history/policy-at.ts";
import type { Diagnostics, TrialPin } from "../../../../app/queries/diagnostics.ts";
import { placePins } from "../../../../core/pins/changes.ts";
import type { BasePolicy } from "../../../../core/policy/types.ts";
import type { Repository } from "../../../../infra/git/repository.ts";
import { git } from "../../../../infra/git/run.ts";
import { withRepository } from "../../../local/local-repository.ts";
import { basePolicyOf } from "./base-policy.ts";

const OWN_FILE = "highwater-doctor-trial.yaml";
const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Highwater doctor"],
    [`GIT_${role}_EMAIL`, "doctor@highwater.invalid"],
  ]),
);

/** A push that downgrades one pin, in the form that git passes to the hook. */
export interface TrialPush {
  change: string;
  input: string;
  env: Record<string, string>;
}

function ownManifest(tag: string): string {
  return `kind: Pod\nspec:\n  containers:\n    - name: trial\n      image: highwater.invalid/trial:${tag}\n`;
}

async function lowered(
  repository: Repository,
  tip: string,
  { file, key, lower }: TrialPin,
  base: BasePolicy | undefined,
): Promise<string | undefined> {
  const policy = await policyAt(repository, tip, base);
  for await (const { text, filePins } of filesAt(repository, tip, policy.pins, (path) => path === file)) {
    const placed = placePins(file, filePins).find((pin) => pin.key === key);
    const span = filePins.pins.find(({ line, tag }) => line === placed?.line && tag === placed.tag)?.tagSpan;
    // The span may be only a piece of the tag.
    if (text && span && text.slice(span.start, span.end) === placed?.tag) {
      return text.slice(0, span.start) + lower + text.slice(span.end);
    }
  }
  return undefined;
}

/** The commits live in a temporary object directory, as a real push's do in quarantine. */
export async function withTrialPush<T>(
  gitDir: string,
  diagnostics: Diagnostics,
  use: (push: TrialPush) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "highwater-doctor-"));
  try {
    const env = { GIT_OBJECT_DIRECTORY: join(folder, "objects") };
    mkdirSync(join(folder, "objects/info"), { recursive: true });
    writeFileSync(join(folder, "objects/info/alternates"), `${join(gitDir, "objects")}\n`);
    const own = { ...env, ...IDENTITY, GIT_INDEX_FILE: join(folder, "index") };
    // A split index or a post-index-change hook could modify the real repository, so both are turned off.
    const isolation = ["-c", "core.splitIndex=false", "-c", `core.hooksPath=${folder}`];
    const run = async (args: string[], input?: string): Promise<string> =>
      (await git(gitDir, [...isolation, ...args], { env: own, input })).trim();
    const commit = async (parent: string | undefined, file: string, text: string): Promise<string> => {
      await run(["read-tree", parent ?? "--empty"]);
      const blob = await run(["hash-object", "-w", "--stdin"], text);
      await run(["update-index", "-z", "--index-info"], `100644 ${blob}\t${file}\0`);
      const tree = await run(["write-tree"]);
      return run(["commit-tree", "--no-gpg-sign", "-m", "Try a downgrade", ...(parent ? ["-p", parent] : []), tree]);
    };
    const { branch } = diagnostics.policy;
    const push = (change: string, old: string, next: string): Promise<T> =>
      use({ change: `A downgrade of ${change}`, input: `${old} ${next} refs/heads/${branch}\n`, env });

    const tip = diagnostics.branches.find(({ name }) => name === branch)?.tip;
    const pin = diagnostics.trialPin;
    const text =
      tip &&
      pin &&
      (await withRepository(gitDir, ({ repository }) => lowered(repository, tip, pin, basePolicyOf(diagnostics))));
    if (text) return await push(`${pin.file} (${pin.tag} -> ${pin.lower})`, tip, await commit(tip, pin.file, text));
    const high = await commit(tip, OWN_FILE, ownManifest("2.0.0"));
    return await push("a made-up pin", tip ?? high, await commit(high, OWN_FILE, ownManifest("1.0.0")));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
