import type { CustomPin } from "../pins/types.ts";
import type { OrderSpec } from "../tags/types.ts";

export const POLICY_FILE = ".highwater.yaml";

/** Milliseconds. `off` is 0 and `forever` is Infinity. */
export type Duration = number;

export type KindMode = "enforce" | "warn" | "off";

/** Images have no entry, since `mode` alone decides for them. */
type KindModes = Record<"chart" | "other", KindMode>;

/** Where a value must have been before a pin may get it. */
export interface EarlierStage {
  paths: string[];
  soak: Duration;
}

/** The settings that make up a pin's state, which `overrides` can change. Rules add their own, in their descriptors. */
export interface PinSettings {
  mode: "enforce" | "warn";
  kinds: KindModes;
  floor: "since-rollback" | "all-time";
  declare: "subject" | "explicit";
  order: OrderSpec;
  hold: Duration;
  allowAfter: Duration;
  rollbackBy: string[];
  withdrawn: "refuse" | "allow";
  missing: "warn" | "refuse" | "off";
  evidence: "optional" | "required";
  after: EarlierStage | false;
}

/** Picks the pins that match all of its lists. */
export interface PinSelection {
  paths?: string[];
  images?: string[];
}

export interface Override extends Partial<Omit<PinSettings, "kinds">>, PinSelection {
  kinds?: Partial<KindModes>;
}

/** The repository that some pins' images are built from. */
interface SourceEntry extends PinSelection {
  repository: string;
}

/** A lock on a calendar: either each time that `cron` starts it, or once. Times are milliseconds since 1970. */
export type Freeze = PinSelection & { reason?: string } & (
    | { cron: string; for: Duration; timezone: string }
    | { from: number; until: number }
  );

export interface Intake {
  from: string;
  to: string;
  batch: Duration;
  by: string[];
}

/** The defaults, the base policy and a repository's file, as one. */
export interface Policy extends PinSettings {
  branches: string[];
  ignore: string[];
  automation: string[];
  people: string[];
  pins: CustomPin[];
  sources: SourceEntry[];
  overrides: Override[];
  salvage: string[];
  intake: Intake[];
  freeze: Freeze[];
  layers: PolicyLayers;
}

/** The keys that one file sets. */
export type PolicyLayer = Partial<Omit<Policy, "kinds" | "layers">> & Pick<Override, "kinds">;

/** What a policy was made of. */
interface PolicyLayers {
  base?: BasePolicy;
  /** What counts of the repository's file. */
  own: PolicyLayer;
  ignored: IgnoredSetting[];
}

/** The operator's policy, which lies under every repository's own. */
export interface BasePolicy {
  /** Changes when any setting does. */
  id: string;
  text: string;
  written: PolicyLayer;
  /** The keys that no repository can change. */
  fixed: string[];
  /** What holds for a repository that has no file. */
  policy: Policy;
}

/** A fixed key that a repository's file sets, at the top level or in the override with this selection. */
export interface IgnoredSetting extends PinSelection {
  key: string;
  value: unknown;
  line: number;
}

export interface PolicyProblem {
  /** From 1, where the problem has a place. */
  line?: number;
  message: string;
}

export type PolicyResult = { valid: true; policy: Policy } | { valid: false; problems: PolicyProblem[] };

/** Who made a change: the commit's author, and the pusher as the host authenticated it, if known. */
export interface Writer {
  name: string;
  email: string;
  pusher?: string;
  /** The SSH key, on hosts that report a deploy key as the user who added it. It only tells writers apart. */
  key?: string;
}

const DESCRIBED_PROBLEMS = 3;

/** The first few problems, on one line. */
export function describeProblems(problems: PolicyProblem[]): string {
  const described = problems
    .slice(0, DESCRIBED_PROBLEMS)
    .map(({ line, message }) => (line === undefined ? message : `line ${line}: ${message}`));
  if (problems.length > DESCRIBED_PROBLEMS) described.push(`and ${problems.length - DESCRIBED_PROBLEMS} more`);
  return described.join(" | ").replace(/\s+/g, " ");
}
