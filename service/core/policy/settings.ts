import { LRUCache } from "lru-cache";
import { matchesGlobs } from "./glob.ts";
import { alternativesOf, isExclusion, tokensOf, withoutRefPrefix } from "./glob-syntax.ts";
import type { Override, PinSettings, Policy } from "./types.ts";

const REMEMBERED_COMBINATIONS = 1024;
const combinations = new WeakMap<Policy, LRUCache<string, PinSettings>>();

/** The settings of one pin. Pins that match the same overrides get the same object, so it can key a cache. */
export function settingsFor(policy: Policy, file: string, image: string | undefined): PinSettings {
  if (policy.overrides.length === 0) return policy;
  const matching = policy.overrides.map((override) => applies(override, file, image));
  const key = matching.map(Number).join("");
  let known = combinations.get(policy);
  if (!known) {
    known = new LRUCache({ max: REMEMBERED_COMBINATIONS });
    combinations.set(policy, known);
  }
  let settings = known.get(key);
  if (!settings) {
    settings = policy.overrides.filter((_, index) => matching[index]).reduce(overlay, overlay(policy, {}));
    known.set(key, settings);
  }
  return settings;
}

export function isIgnored(policy: Policy, file: string): boolean {
  return matchesGlobs(policy.ignore, "path", file);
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

function applies({ paths, images }: Override, file: string, image: string | undefined): boolean {
  return (!paths || matchesGlobs(paths, "path", file)) && (!images || matchesGlobs(images, "image", image ?? ""));
}

function overlay(base: PinSettings, override: Override): PinSettings {
  return {
    mode: override.mode ?? base.mode,
    floor: override.floor ?? base.floor,
    order: override.order ?? base.order,
    window: override.window ?? base.window,
    windowScope: override.windowScope ?? base.windowScope,
    flap: override.flap ?? base.flap,
    hold: override.hold ?? base.hold,
    allowAfter: override.allowAfter ?? base.allowAfter,
    rollbackBy: override.rollbackBy ?? base.rollbackBy,
  };
}

const copies = new WeakMap<Policy, Policy>();

/** The policy with `mode: enforce` everywhere. The same object each time, since pins' states are kept by policy. */
export function enforcing(policy: Policy): Policy {
  if (![policy, ...policy.overrides].some(({ mode }) => mode === "warn")) return policy;
  const overrides = policy.overrides.map((override) => ({ ...override, mode: "enforce" as const }));
  const copy = copies.get(policy) ?? { ...policy, mode: "enforce", overrides };
  copies.set(policy, copy);
  return copy;
}
