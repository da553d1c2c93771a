import { fluxRepositoriesNamed, imageRepositoriesOf } from "../ledger/flux-repositories.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { imageRegistry } from "../pins/image.ts";
import type { FluxRepository, PlacedPin } from "../pins/types.ts";
import { isUnset } from "../pins/value.ts";

export function isRegistryTag(text: string): boolean {
  return /^\w[\w.-]{0,127}$/.test(text);
}

export function isRegistryDigest(text: string): boolean {
  return /^sha(?:256:[0-9a-f]{64}|512:[0-9a-f]{128})$/.test(text);
}

/** The name that a registry knows a pin's image or chart by. Undefined if it is in none, or the branch does not say. */
export function registryNameOf(pin: PlacedPin, ledger: Ledger): string | undefined {
  const { image, marker, helmRepository } = pin;
  if (helmRepository) {
    const path = agreedAddress(fluxRepositoriesNamed(ledger.named, "HelmRepository", helmRepository));
    return path && literal(image) && `${path}/${image}`;
  }
  // A chart may put a registry in front of a name that has none.
  const scanned = marker && !namesItsRegistry(pin) && agreedAddress(imageRepositoriesOf(ledger.named, marker));
  return scanned || ownName(pin);
}

/** Whether the pin's own file gives its whole name, with a host. */
export function namesItsRegistry(pin: PlacedPin): boolean {
  return imageRegistry(ownName(pin) ?? "") !== "";
}

/** The address of these repositories, if all that give one give the same. */
export function agreedAddress(repositories: FluxRepository[]): string | undefined {
  const [address, ...others] = new Set(repositories.flatMap((it) => it.address ?? []));
  return others.length === 0 ? literal(address) : undefined;
}

function ownName({ kind, image, pulledAs }: PlacedPin): string | undefined {
  return literal(pulledAs ?? (kind ? undefined : image));
}

function literal(name: string | undefined): string | undefined {
  return name && !/[${}]/.test(name) ? name : undefined;
}

/** A pin's tag as a registry spells it. Undefined for a range or a template. */
export function registryTagOf({ kind, tag }: Pick<PlacedPin, "kind" | "tag">): string | undefined {
  // A tag cannot hold "+", so Helm writes "_".
  const spelled = tag.replaceAll("+", "_");
  const isRange = kind === "chart" ? !/^v?\d+\.\d+\.\d/.test(tag) : kind === "other" && /(?:^|\.)x$/i.test(tag);
  return isRegistryTag(spelled) && !isRange && !isUnset(tag) ? spelled : undefined;
}

/** What would be pulled for a pin: its digest if it has one, else its tag. */
export function referenceOf(pin: PlacedPin): string | undefined {
  if (!pin.digest) return registryTagOf(pin);
  return isRegistryDigest(pin.digest) ? pin.digest : undefined;
}
