import { imageName } from "../pins/image.ts";
import type { PinChange, PlacedPin } from "../pins/types.ts";
import { pinValue } from "../pins/value.ts";
import { isArgoSource } from "./kustomization.ts";

export const VALUES_FILE = "values.yaml";

const PARAMETER = '["","helm.parameters.';
const CHART_FILES = ["Chart.yaml", VALUES_FILE, "values.schema.json", "requirements.yaml"];
const MAY_HOLD_VALUES = /values|^env(?:ironment)?s?$|^[^.].*\.ya?ml$|^\.argocd-source\.yaml$/i;

/** The Helm parameter that a change adds to Argo CD's file, or drops from it. */
export function addedOrDroppedParameter({ before, after }: PinChange): PlacedPin | undefined {
  const pin = before && after ? undefined : (before ?? after);
  return pin?.key.startsWith(PARAMETER) && isArgoSource(pin.file) ? pin : undefined;
}

/**
 * Whether a folder with these names is a chart that has no values but its own. The Application, which says what else
 * applies, is often in no repository.
 */
export function hasOnlyOwnValues(names: string[]): boolean {
  return names.includes("Chart.yaml") && names.every((it) => CHART_FILES.includes(it) || !MAY_HOLD_VALUES.test(it));
}

/** Whether the commit puts a dropped parameter's value somewhere else, or takes an added one's from there. */
export function movesValue(changes: PinChange[], change: PinChange, parameter: PlacedPin): boolean {
  const [own, other] = change.after ? (["after", "before"] as const) : (["before", "after"] as const);
  const isAlike = (pin: PlacedPin | undefined): boolean =>
    pin?.image === parameter.image && pinValue(pin) === pinValue(parameter);
  return changes.some((it) => !it[own] && isAlike(it[other]));
}

/** The change as it deploys. `values` are the chart's pins on the side that lacks the parameter. */
export function overValues(change: PinChange, parameter: PlacedPin, values: PlacedPin[]): PinChange {
  const { file, key, line, image } = parameter;
  const place = key.slice(0, key.lastIndexOf(',"') + 1).replace(PARAMETER, '["","');
  const isSameImage = (other: string): boolean => !other || !image || imageName(other) === imageName(image);
  const under = values.find((it) => it.key.startsWith(place) && isSameImage(it.image));
  if (!under || !pinValue(under)) return change;
  const { tag, digest } = under;
  const inherited: PlacedPin = { file, key, line, image, tag, digest, inheritedFrom: under.file };
  if (parameter.pulledAs !== undefined) inherited.pulledAs = parameter.pulledAs;
  return change.after
    ? { before: inherited, after: parameter }
    : { before: parameter, after: { ...inherited, ends: true } };
}
