import type { BasePolicy, IgnoredSetting, Override, Policy, PolicyLayer } from "./types.ts";

type LineOf = (path: PropertyKey[]) => number;

/** `layer` on top of `under`, key by key. */
export function withLayer(under: Policy, layer: PolicyLayer): Policy {
  return {
    ...under,
    ...layer,
    kinds: { ...under.kinds, ...layer.kinds },
    overrides: [...under.overrides, ...(layer.overrides ?? [])],
    freeze: [...under.freeze, ...(layer.freeze ?? [])],
  };
}

/** A repository's file on top of the base policy, less the keys that the base policy fixes. */
export function overBase(base: BasePolicy, written: PolicyLayer, lineOf: LineOf): Policy {
  const own = withoutKeys(written, base.fixed);
  if (own.overrides) own.overrides = own.overrides.map((override) => withoutKeys(override, base.fixed));
  return { ...withLayer(base.policy, own), layers: { base, own, ignored: ignoredIn(written, base, lineOf) } };
}

function withoutKeys<Settings extends object>(settings: Settings, keys: string[]): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => !keys.includes(key))) as Settings;
}

/** A file that only repeats a fixed value changes nothing, and so is not listed. */
function ignoredIn(written: PolicyLayer, { fixed, policy }: BasePolicy, lineOf: LineOf): IgnoredSetting[] {
  const overrides = fixed.includes("overrides") ? [] : (written.overrides ?? []);
  const ignored = fixed.flatMap((key): IgnoredSetting[] => {
    const isVaried = policy.overrides.some((override) => changes(override, key, policy));
    const inOverrides = overrides.flatMap((override, index) => {
      if (!(key in override) || !(isVaried || changes(override, key, policy))) return [];
      const { paths, images } = override;
      return { key, value: Reflect.get(override, key), paths, images, line: lineOf(["overrides", index, key]) };
    });
    return changes(written, key, policy)
      ? [{ key, value: Reflect.get(written, key), line: lineOf([key]) }, ...inOverrides]
      : inOverrides;
  });
  return ignored.sort((a, b) => a.line - b.line);
}

function changes(settings: PolicyLayer | Override, key: string, under: Policy): boolean {
  if (!(key in settings)) return false;
  const value = Reflect.get(settings, key);
  if (key === "overrides" || key === "freeze") return value.length > 0;
  return !isSame(key === "kinds" ? { ...under.kinds, ...value } : value, Reflect.get(under, key));
}

/** The schema gives every map's keys in one order. */
function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Whether two files try the same change of a fixed key, on whichever line. */
export function isSameAttempt(a: IgnoredSetting, b: IgnoredSetting): boolean {
  return isSame({ ...a, line: 0 }, { ...b, line: 0 });
}

/** A warning for each fixed key that the repository's file sets. */
export function ignoredWarnings({ layers }: Policy): string[] {
  return layers.ignored.map(({ key, line }) => `line ${line}: "${key}" is fixed by the base policy, so it is ignored`);
}
