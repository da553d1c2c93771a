import { imageRepositoriesOf } from "../ledger/flux-repositories.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { PlacedPin } from "../pins/types.ts";
import { selectsTag, tagOrder } from "../tags/order.ts";
import type { PatternOrder, TagSelection } from "../tags/types.ts";
import type { Work } from "../work.ts";
import { agreedAddress, registryNameOf } from "./reference.ts";

/** How Flux chooses a tag for a pin. */
export interface FluxChoice {
  /** The image whose tags it scans. */
  image: string;
  selection: TagSelection & PatternOrder;
  /** Patterns of the tags that the scan leaves out. */
  exclusions: string[];
}

/** What Flux leaves out where an ImageRepository has no `exclusionList`. */
const SIGNATURES = [String.raw`^.*\.sig$`];

/** Undefined if Flux does not update the pin, or the branch does not say how. */
export function fluxChoiceFor(pin: PlacedPin, ledger: Ledger): FluxChoice | undefined {
  const { marker, range } = pin;
  if (!marker) {
    const image = range && registryNameOf(pin, ledger);
    return image ? { image, selection: { by: "semver", range }, exclusions: [] } : undefined;
  }
  const policy = ledger.selectorFor(marker)?.policy;
  if (!policy?.by || (policy.by === "semver" && !policy.range)) return undefined;
  const { by, pattern, extract, descending } = policy;
  const selection = { by, pattern, extract, descending, range: policy.range };
  const repositories = imageRepositoriesOf(ledger.named, marker);
  const image = agreedAddress(repositories) ?? registryNameOf(pin, ledger);
  const exclusions = repositories.flatMap((it) => it.exclusions ?? []);
  return image ? { image, selection, exclusions: exclusions.length > 0 ? exclusions : SIGNATURES } : undefined;
}

/** Tags that Flux could choose. */
export interface Admitted {
  tags: string[];
  /** The one that it would. */
  highest: string;
}

/** Undefined if there are none. A filter, range or exclusion that cannot be read admits none. */
export function* admittedTags({ selection, exclusions }: FluxChoice, listed: string[]): Work<Admitted | undefined> {
  const order = tagOrder(selection);
  const tags: string[] = [];
  let highest: string | undefined;
  for (const tag of listed) {
    yield;
    if (order.family(tag) === undefined || !selectsTag(selection, tag)) continue;
    if (exclusions.some((pattern) => selectsTag({ pattern }, tag) !== false)) continue;
    tags.push(tag);
    if (highest === undefined || order.compare(highest, tag) === "up") highest = tag;
  }
  return highest === undefined ? undefined : { tags, highest };
}

/** The admitted tags that are above `tag` in Flux's order. */
export function* tagsAbove({ selection }: FluxChoice, { tags, highest }: Admitted, tag: string): Work<string[]> {
  const order = tagOrder(selection);
  const above: string[] = [];
  for (const other of order.compare(tag, highest) === "up" ? tags : []) {
    yield;
    if (order.compare(tag, other) === "up") above.push(other);
  }
  return above;
}
