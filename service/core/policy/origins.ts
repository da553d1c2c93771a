import { counted } from "../format/text.ts";
import { formatDuration } from "./duration.ts";
import { isSelected } from "./settings.ts";
import { type EarlierStage, type Override, POLICY_FILE, type Policy, type PolicyLayer } from "./types.ts";

export const LAYERS = ["repository", "base", "default"] as const;

/** One setting, and the layer that it came from. The JSON form is public: add fields, but change none. */
export interface SettingOrigin {
  key: string;
  value: string;
  layer: (typeof LAYERS)[number];
  /** No repository can change it. */
  fixed?: true;
  /** The paths and images of the override that sets it. */
  override?: string;
}

const LAYER_NAMES = { repository: "the repository's file", base: "the base policy", default: "the defaults" };
const LISTED_ENTRIES = 10;
/** These add to the base policy's lists. Every other key replaces the layer below. */
const JOINED = ["overrides", "freeze"];

/**
 * The settings that a policy file sets or fixes; all others are defaults. Given pins, it has those that apply to them,
 * their overrides included.
 */
export function settingOrigins(policy: Policy, pins: { file: string; image?: string }[] = []): SettingOrigin[] {
  const { base, own } = policy.layers;
  const fixed = base?.fixed ?? [];
  const defaults = Object.fromEntries(fixed.map((key) => [key, Reflect.get(policy, key)]));
  const general = [
    ...originsIn(defaults, "default").filter(({ key }) => !JOINED.includes(key) || !(key in (base?.written ?? {}))),
    ...originsIn(base?.written ?? {}, "base"),
    ...originsIn(own, "repository"),
  ];
  const fromBase = base?.policy.overrides.length ?? 0;
  const overrides = policy.overrides.map((override, index) => ({
    override,
    origins: originsIn(override, index < fromBase ? "base" : "repository", selectionText(override)),
  }));
  const used = new Set(pins.length > 0 ? [] : winners(general));
  for (const { file, image } of pins) {
    const applying = overrides.flatMap(({ override, origins }) => (isSelected(override, file, image) ? origins : []));
    for (const origin of winners([...general, ...applying])) used.add(origin);
  }
  return [...used].map((it) => (fixed.includes(it.key.split(".")[0] ?? "") ? { ...it, fixed: true } : it));
}

function winners(origins: SettingOrigin[]): SettingOrigin[] {
  return [...new Map(origins.map((it) => [JOINED.includes(it.key) ? it : it.key, it])).values()];
}

function originsIn(
  settings: PolicyLayer | Override,
  layer: SettingOrigin["layer"],
  override?: string,
): SettingOrigin[] {
  const { kinds = {}, paths: _paths, images: _images, ...rest } = settings as Override;
  const entries = [...Object.entries(rest), ...Object.entries(kinds).map(([kind, mode]) => [`kinds.${kind}`, mode])];
  return entries.map(([key, value]) => ({ key: String(key), value: settingText(value), layer, override }));
}

function selectionText({ paths = [], images = [] }: Override): string {
  return paths.length + images.length > 0 ? listText([...paths, ...images]) : "every pin";
}

function listText(entries: string[]): string {
  const more = entries.length > LISTED_ENTRIES ? [`${entries.length - LISTED_ENTRIES} more`] : [];
  return [...entries.slice(0, LISTED_ENTRIES), ...more].join(", ");
}

function settingText(value: unknown): string {
  if (!value) return "off";
  if (typeof value === "string") return value;
  if (typeof value === "number") return formatDuration(value);
  if (Array.isArray(value)) {
    const isGlobs = value.every((it) => typeof it === "string");
    return isGlobs ? `[${listText(value)}]` : counted(value.length, "entry", "entries");
  }
  const { paths, soak } = value as Partial<EarlierStage>;
  if (paths) return `[${listText(paths)}], soak ${settingText(soak)}`;
  return Object.entries(value)
    .map(([key, it]) => `${key} ${it}`)
    .join(", ");
}

/** Such as "the base policy, fixed, in its override for envs/prod". */
export function originText({ layer, fixed, override }: SettingOrigin): string {
  return [LAYER_NAMES[layer], fixed && "fixed", override && `in its override for ${override}`]
    .filter(Boolean)
    .join(", ");
}

/** A key, and the file in which it can be changed. */
export function keyText({ layers }: Policy, key: string): string {
  return `"${key}" in ${layers.base?.fixed.includes(key) ? LAYER_NAMES.base : POLICY_FILE}`;
}

export function originLines(origins: SettingOrigin[]): string[] {
  return origins.map((it) => `${it.key}: ${it.value} (${originText(it)})`);
}
