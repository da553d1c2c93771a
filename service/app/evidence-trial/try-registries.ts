import { referenceOf, registryNameOf } from "../../core/evidence/reference.ts";
import { groupBy } from "../../core/group-by.ts";
import type { Ledger } from "../../core/ledger/ledger.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { settingsFor } from "../../core/policy/settings.ts";
import type { PinSettings, Policy } from "../../core/policy/types.ts";
import { registryHostOf } from "../../infra/registry/names.ts";
import type { Registries } from "../../infra/registry/registries.ts";
import type { RegistryTrial } from "./report.ts";

/** A registry may limit the rate of requests, and pushes need their share. */
export const MOST_ASKED = 50;
const NEEDS_REGISTRY: [keyof PinSettings, string][] = [
  ["missing", "refuse"],
  ["withdrawn", "allow"],
  ["order", "built"],
  ["evidence", "required"],
];

interface InRegistry {
  host: string;
  name: string;
  reference: string;
  settings: PinSettings;
}

function fullName({ name, reference }: InRegistry): string {
  return `${name}${reference.includes(":") ? "@" : ":"}${reference}`;
}

async function tryRegistry(
  registries: Registries,
  [host, pins]: [string, InRegistry[]],
  signal: AbortSignal,
): Promise<RegistryTrial> {
  const values = [...new Map(pins.map((pin) => [fullName(pin), pin]))];
  const isAllowed = pins.some(({ name }) => registries.allows(name));
  const answers = await Promise.all(
    values.slice(0, isAllowed ? MOST_ASKED : 0).map(async ([value, { name, reference }]) => ({
      value,
      answer: await registries.digest(name, reference, { signal, isFresh: true }),
    })),
  );
  const needs = NEEDS_REGISTRY.filter(([key, value]) => pins.some(({ settings }) => settings[key] === value));
  return {
    host,
    isAllowed,
    neededBy: needs.map(([key, value]) => `${key}: ${value}`),
    values: values.length,
    found: answers.filter(({ answer }) => answer.outcome === "present").length,
    absent: answers.flatMap(({ value, answer }) => (answer.outcome === "absent" ? value : [])),
    unknown: answers.flatMap(({ value, answer }) =>
      answer.outcome === "unknown" ? { value, cause: answer.cause } : [],
    ),
  };
}

/** Lists the pins' registries, and asks the allowed ones for the pins' values. */
export function tryRegistries(
  registries: Registries,
  { ledger, policy }: { ledger: Ledger; policy: Policy },
  pins: PlacedPin[],
  signal: AbortSignal,
): Promise<RegistryTrial[]> {
  const inRegistry = pins.flatMap((pin): InRegistry[] => {
    const [name, reference] = [registryNameOf(pin, ledger), referenceOf(pin)];
    const settings = settingsFor(policy, pin.file, pin.image);
    const host = name && registryHostOf(name);
    return name && host && reference ? [{ host, name, reference, settings }] : [];
  });
  return Promise.all([...groupBy(inRegistry, ({ host }) => host)].map((it) => tryRegistry(registries, it, signal)));
}
