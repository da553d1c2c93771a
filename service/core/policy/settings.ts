import { LRUCache } from "lru-cache";
import type { PinKind } from "../pins/kind.ts";
import type { PlacedPin } from "../pins/types.ts";
import { matchesGlobs } from "./glob.ts";
import { alternativesOf, isExclusion, tokensOf, withoutRefPrefix } from "./glob-syntax.ts";
import type { KindMode, Override, PinSelection, PinSettings, Policy } from "./types.ts";

const REMEMBERED_COMBINATIONS = 1024;
const combinations = new WeakMap<Policy, LRUCache<string, PinSettings>>();

/** The settings of one pin. Pins that match the same overrides get the same object, so it can key a cache. */
export function settingsFor(policy: Policy, file: string, image: string | undefined): PinSettings {
  if (policy.overrides.length === 0) return policy;
  const matching = policy.overrides.map((override) => isSelected(override, file, image));
  const key = matching.map(Number).join("");
  let known = combinations.get(policy);
  if (!known) {
    known = new LRUCache({ max: REMEMBERED_COMBINATIONS });
    combinations.set(policy, known);
  }
  let settings = known.get(key);
  if (!settings) {
    settings = policy.overrides.filter((_, index) => matching[index]).reduce(overlay, policy);
    known.set(key, settings);
  }
  return settings;
}

export function isIgnored(policy: Policy, file: string): boolean {
  return matchesGlobs(policy.ignore, "path", file);
}

/** What `kinds` says of this kind of pin. `mode: warn` may soften it further. */
export function kindMode({ kinds }: PinSettings, kind: PinKind): KindMode {
  return kind === "image" ? "enforce" : kinds[kind];
}

export function kindModeOf(policy: Policy, { file, image, kind }: PlacedPin): KindMode {
  return kind ? kindMode(settingsFor(policy, file, image), kind) : "enforce";
}

/** False for a pin in an ignored file, or of a kind that is off. */
export function isJudged(policy: Policy, pin: PlacedPin): boolean {
  return !isIgnored(policy, pin.file) && kindModeOf(policy, pin) !== "off";
}

/** Takes short names: `main`, not `refs/heads/main`. */
export function isGuarded(policy: Policy, branch: string, defaultBranch: string | undefined): boolean {
  return branch === defaultBranch || matchesGlobs(policy.branches, "branch", branch);
}

/**
 * POSIX `case` patterns that match at least every branch that the globs match. Anything but a plain character widens
 * to `*`, so the patterns are safe to put in a shell script.
 */
export function shellPatterns(globs: string[]): string[] {
  const included = globs.filter((glob) => !isExclusion(glob)).flatMap((glob) => alternativesOf(glob) ?? ["*"]);
  const patterns = included.map((glob) =>
    // `**/` also matches no folder at all, so its slash must go.
    tokensOf(withoutRefPrefix(glob).replaceAll("**/", "*"))
      .map((token) => (/^[A-Za-z0-9._/-]$/.test(token) ? token : "*"))
      .join("")
      .replace(/\*+/g, "*"),
  );
  return [...new Set(patterns)].filter((pattern) => pattern !== "");
}

export function isSelected({ paths, images }: PinSelection, file: string, image: string | undefined): boolean {
  return (!paths || matchesGlobs(paths, "path", file)) && (!images || matchesGlobs(images, "image", image ?? ""));
}

function overlay(base: PinSettings, { paths: _paths, images: _images, ...settings }: Override): PinSettings {
  return { ...base, ...settings, kinds: { ...base.kinds, ...settings.kinds } };
}

/** Whether the service may commit to this guarded branch. */
export function autoCommitsTo({ salvage, intake }: Policy, branch: string): boolean {
  return salvage.length > 0 || intake.some(({ to }) => to === branch);
}

/** Whether the service makes commits of its own, for salvage or intake. */
export function usesAutoCommit({ salvage, intake }: Policy): boolean {
  return salvage.length > 0 || intake.length > 0;
}
