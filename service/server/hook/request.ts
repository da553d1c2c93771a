import type { BranchUpdate, HostView, Push } from "../../app/gate/session.ts";
import { PROTOCOL_VERSION } from "../../app/queries/diagnostics.ts";
import { UserError } from "../../core/errors.ts";
import { declarationInOptions } from "../../core/ledger/declaration.ts";
import { formatOfId, type ObjectFormat } from "../../infra/git/pack.ts";
import type { RepoLocation } from "../../infra/store/repository-store.ts";

const PHASES = ["pre-receive", "post-receive", "sync", "doctor", "uninstall"] as const;

export class MalformedRequest extends UserError {}

/** The lines before the pack. docs/internals/protocol.md describes them. */
export interface HookRequest {
  phase: (typeof PHASES)[number];
  /** When the reply must be sent to reach the hook before its deadline. Infinity if there is none. */
  expires: number;
  format: ObjectFormat;
  where: RepoLocation;
  /** Judge the push, but do not record it. */
  isTrial: boolean;
  /** `opt-in` if the hook guards only a repository that has a policy file, else `every` or `always`. Older hooks do not say. */
  scope: string | undefined;
  /** The hook will say when a push has landed, even one that ends the guard. */
  reportsLanding: boolean;
  /** The answer to `need original`: `present` or `gone`. Older hooks give none. */
  original: string | undefined;
  /** The answer to `need exists`: `yes` or `no`. Older hooks give none. */
  exists: string | undefined;
  view: HostView;
  /** The view has every branch of the host. */
  hasAllTips: boolean;
  /** Each symbolic ref among the tips, and the branch that it names. */
  aliases: Map<string, string>;
  push: Push;
  /** The needs of the last reply, which this request answers. */
  answered: string[];
  /** The size of each object requested by id. Undefined if the host lacks it. */
  sizes: Map<string, number | undefined>;
}

const ID = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;
const MAX_NAME_LENGTH = 1000;
const REPLY_MARGIN_MS = 250;
const HEADS = "refs/heads/";

function idIn(text: string | undefined, key: string): string {
  if (text === undefined || !ID.test(text)) throw new MalformedRequest(`a "${key}" line has no valid object id`);
  return text;
}

function branchIn(ref: string | undefined, key: string): string {
  if (!ref?.startsWith(HEADS) || ref === HEADS || /[\0- \x7f]/.test(ref)) {
    throw new MalformedRequest(`a "${key}" line has no valid branch`);
  }
  return ref.slice(HEADS.length);
}

function unlessZero(id: string): string | undefined {
  return /^0+$/.test(id) ? undefined : id;
}

/** Lines with an unknown key are ignored, so that a newer hook can send more. */
function fieldsOf(lines: string[]): (key: string) => string[] {
  const fields = new Map<string, string[]>();
  for (const line of lines) {
    const space = line.indexOf(" ");
    const key = space < 0 ? line : line.slice(0, space);
    const values = fields.get(key) ?? [];
    values.push(space < 0 ? "" : line.slice(space + 1));
    fields.set(key, values);
  }
  return (key) => fields.get(key) ?? [];
}

/** The symbolic refs that name branches. Kept as a branch, each would get a second ledger of the same pushes. */
function aliasesIn(lines: string[][]): Map<string, string> {
  const ofBranches = lines.filter(([, target]) => target?.startsWith(HEADS));
  return new Map(ofBranches.map(([ref, target]) => [branchIn(ref, "alias"), branchIn(target, "alias")]));
}

/** A push that names both a branch and a symbolic ref for it repeats the line. */
function updatesIn(lines: string[]): BranchUpdate[] {
  return [...new Set(lines)].map((line) => {
    const [old, tip, ref] = line.split(" ");
    return {
      branch: branchIn(ref, "update"),
      old: unlessZero(idIn(old, "update")),
      tip: unlessZero(idIn(tip, "update")),
    };
  });
}

function validateProtocolVersion(first: string | undefined): void {
  const version = /^highwater (\d{1,6})$/.exec(first ?? "")?.[1];
  if (!version) throw new MalformedRequest("it does not start as a hook's request does");
  if (Number(version) < 1 || Number(version) > PROTOCOL_VERSION) {
    throw new UserError(
      `The hook speaks protocol ${version}, and the service only up to ${PROTOCOL_VERSION}. Upgrade the service.`,
    );
  }
}

export function parseRequest(head: string): HookRequest {
  if (head.includes("\0")) throw new MalformedRequest("its header is not text");
  const [first, ...lines] = head.split("\n");
  validateProtocolVersion(first);
  const all = fieldsOf(lines);
  const words = (key: string): string[][] => all(key).map((value) => value.split(" "));
  const phase = PHASES.find((name) => name === all("phase")[0]);
  if (!phase) throw new MalformedRequest(`its phase is none of ${PHASES.join(", ")}`);

  const aliases = aliasesIn(words("alias"));
  const named = (key: string): string | undefined => all(key)[0]?.slice(0, MAX_NAME_LENGTH) || undefined;
  const tips = new Map<string, string>();
  for (const [id, ref] of words("tip")) {
    const branch = branchIn(ref, "tip");
    tips.set(aliases.get(branch) ?? branch, idIn(id, "tip"));
  }
  const updates = updatesIn(all("update"));
  if (phase === "pre-receive" && updates.length === 0) throw new MalformedRequest("it names no branch to judge");
  const ids = [...tips.values(), ...updates.flatMap(({ old, tip }) => [old ?? [], tip ?? []].flat())];
  if (ids.some((id) => id.length !== ids[0]?.length)) throw new MalformedRequest("it mixes SHA-1 and SHA-256 ids");

  const confirmed = words("answers").filter(([kind]) => kind === "tips");
  const deadline = Number(all("deadline")[0]);
  const defaultBranch = branchIn(all("head")[0], "head");
  return {
    phase,
    where: { id: named("id"), directory: named("directory"), title: named("title"), defaultBranch },
    isTrial: named("trial") !== undefined,
    scope: named("scope"),
    reportsLanding: named("scope") !== undefined && named("post-receive") !== "none",
    original: named("original"),
    exists: named("exists"),
    // A sync that is given an id runs in a clone, which may lack branches.
    hasAllTips: phase === "sync" ? !named("id") : updates.some(({ old }) => old === undefined),
    aliases,
    expires: deadline > 0 ? Date.now() + Math.max(deadline - REPLY_MARGIN_MS, deadline / 2) : Number.POSITIVE_INFINITY,
    format: formatOfId(ids[0]),
    view: {
      defaultBranch,
      tips,
      knownLengths: new Map(confirmed.map(([, branch = "", length]) => [branch, Number(length)])),
    },
    push: {
      updates,
      pusher: named("pusher"),
      key: named("key"),
      declared: declarationInOptions(all("option")),
      merged: named("merged") === undefined ? undefined : true,
      pullId: named("pull"),
    },
    answered: all("answers"),
    sizes: new Map(words("object").map(([id = "", , size]) => [id, size === undefined ? undefined : Number(size)])),
  };
}
