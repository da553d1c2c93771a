import type { Ledger } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import { isUnset } from "../pins/value.ts";

const OCI_TAG = /^\w[\w.-]{0,127}$/;
const OCI_DIGEST = /^sha(?:256:[0-9a-f]{64}|512:[0-9a-f]{128})$/;

/** The name that a registry knows a pin's image or chart by. Undefined if it is in none, or the file does not say. */
export function registryNameOf({ kind, image, source }: PlacedPin, _ledger: Ledger): string | undefined {
  if (!image || kind === "other" || /[${}]/.test(image)) return undefined;
  if (!kind) return image;
  return source?.startsWith("oci://") ? `${source.slice("oci://".length).replace(/\/+$/, "")}/${image}` : undefined;
}

/** A pin's tag as a registry spells it. Undefined for a range or a template. */
export function registryTagOf({ kind, tag }: Pick<PlacedPin, "kind" | "tag">): string | undefined {
  // A tag cannot hold "+", so Helm writes "_".
  const spelled = tag.replaceAll("+", "_");
  const isRange = kind === "chart" && !/^v?\d+\.\d+\.\d/.test(tag);
  return OCI_TAG.test(spelled) && !isRange && !isUnset(tag) ? spelled : undefined;
}

/** What would be pulled for a pin: its digest if it has one, else its tag. */
export function referenceOf(pin: PlacedPin): string | undefined {
  if (!pin.digest) return registryTagOf(pin);
  return OCI_DIGEST.test(pin.digest) ? pin.digest : undefined;
}
