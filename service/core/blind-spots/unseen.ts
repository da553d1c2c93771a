import type { Step } from "../ledger/step.ts";
import type { PinKind } from "../pins/kind.ts";
import type { PlacedPin } from "../pins/types.ts";
import { isIgnored, kindMode, settingsFor } from "../policy/settings.ts";
import { POLICY_FILE, type Policy } from "../policy/types.ts";
import { type VersionEdit, versionEdits } from "./edited-lines.ts";
import { tagAndDigest } from "./tokens.ts";

/** A change of a version-like value that is no pin. */
export interface UnseenChange extends VersionEdit {
  file: string;
  /** The name written just before the value, or "". */
  image: string;
  /** Set if the value is plainly no image's. */
  kind?: PinKind;
}

const LOCK_FILES = /(?:\.lock(?:\.\w+|b|file)?|(?:(?:package|pnpm|conda|devcontainer)-lock|shrinkwrap)\.\w+|\.sum)$/i;
const PROSE = /\.(?:mdx?|markdown|rst|adoc|html?|svg|log|snap|patch|diff)$|(?:^|\/)(?:changelog|readme)[^/]*$/i;

/** Lock files follow from other files, and prose deploys nothing. */
export function isWorthComparing(policy: Policy, file: string): boolean {
  return file !== POLICY_FILE && !LOCK_FILES.test(file) && !PROSE.test(file) && !isIgnored(policy, file);
}

/** The version-like changes in one file that the step's pin changes do not account for. */
export function unseenChanges(policy: Policy, step: Step, file: string, before: string, after: string): UnseenChange[] {
  const edits = versionEdits(before, after);
  const pins = step.changes.flatMap(({ after: pin }) => (pin?.file === file ? [pin] : []));
  return withoutPins(edits, pins).flatMap((edit) => {
    const image = nameBefore(edit)?.text ?? "";
    const kind = plainKind(file, edit);
    return kind && kindMode(settingsFor(policy, file, image), kind) === "off" ? [] : [{ ...edit, file, image, kind }];
  });
}

function withoutPins(edits: VersionEdit[], pins: PlacedPin[]): VersionEdit[] {
  const edited = new Set(edits.map(({ line }) => line));
  const pinned = new Set(pins.map(({ line }) => line));
  const digests = new Set(pins.map(({ digest }) => digest.replace(/^\w+:/, "")));
  // A pin whose own line did not change has its value from another: an anchor, or a variable's default.
  const borrowed = [...new Set(pins.filter(({ line }) => !edited.has(line)).map(({ tag }) => tag))];
  return edits.filter(({ line, to }) => {
    if (pinned.has(line) || digests.has(to.text.replace(/^\w+:/, ""))) return false;
    const { tag } = tagAndDigest(to);
    return !tag || !borrowed.some((it) => it.includes(tag));
  });
}

const PATH_NAME = /(?:^|[\s"'=]|:\/\/)(\w[\w.-]*(?::\d+)?(?:\/[\w.-]+)+)([:@]|\s+|@[0-9a-f]+\s+#\s*)$/;
const PACKAGE_NAME = /^(\w[\w.-]*)(==)$/;

/** The name in `acme/web:1.2.0`, `acme/web@HASH # v4`, `ship acme/web 1.2.0` or `web==1.2.0`. */
export function nameBefore({ text, to }: VersionEdit): { text: string; at: number } | undefined {
  const before = text.slice(0, to.at);
  const [, name, gap = ""] = PATH_NAME.exec(before) ?? PACKAGE_NAME.exec(before) ?? [];
  return name === undefined ? undefined : { text: name, at: to.at - gap.length - name.length };
}

const TOOL_FILES =
  /(?:^|\/)(?:\.github\/.*|go\.mod|package\.json|(?:pyproject|Cargo|\.?mise)\.toml|requirements.*\.(?:txt|in)|Gemfile|\.tool-versions|\.[\w-]+-version|\.nvmrc|\.pre-commit-config\.yaml|[^/]*\.tf)$/;
const REFERENCE = /\buses:|\b(?:ref|rev|revision|commit)["']?\s*[:=]|https?:\/\//i;

function plainKind(file: string, { text, to }: VersionEdit): PinKind | undefined {
  const before = text.slice(0, to.at);
  if (/image|docker|container|\/[\w.-]+:$/i.test(before) && !REFERENCE.test(before)) return undefined;
  if (tagAndDigest(to).digest) return undefined;
  if (REFERENCE.test(before)) return "other";
  if (/chart/i.test(before)) return "chart";
  return TOOL_FILES.test(file) ? "other" : undefined;
}
