import { devNull } from "node:os";
import { formatOfId, type ObjectFormat } from "./pack.ts";
import { GitError, type GitOptions, git } from "./run.ts";

/** Somewhere to fetch from and push to. */
export interface Remote {
  url: string;
  /** The value of an Authorization header. Without it, git's usual credentials hold. */
  authorization?: string;
  /** More git settings, each a key and a value. */
  settings?: string[][];
  signal?: AbortSignal;
}

export const ALL_BRANCHES = ["+refs/heads/*:refs/heads/*"];
const TRANSFER_TIMEOUT_MS = 30 * 60_000;

/** Git settings as environment variables, after any that the user has given in the same way. */
export function configVariables(settings: string[][]): Record<string, string> {
  const first = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + settings.length) };
}

/** The credential travels in the environment, so it is in no process list and no stored URL. */
function optionsFor({ url, authorization, settings: given = [], signal }: Remote): GitOptions {
  const settings = [
    ["http.lowSpeedLimit", "1"],
    ["http.lowSpeedTime", "60"],
    ["maintenance.auto", "false"],
    ...given,
    ...(authorization
      ? [
          [`http.${url}.extraHeader`, `Authorization: ${authorization}`],
          ["credential.helper", ""],
        ]
      : []),
  ];
  return {
    timeout: TRANSFER_TIMEOUT_MS,
    signal,
    env: {
      ...configVariables(settings),
      GIT_ALLOW_PROTOCOL: "https:http:ssh:file",
    },
  };
}

/** A refspec with a wildcard also drops what the remote no longer has. */
export async function fetchFrom(
  gitDir: string,
  remote: Remote,
  refspecs: string[],
  flags: string[] = [],
): Promise<void> {
  const args = ["fetch", "--quiet", "--no-tags", "--prune", "--no-write-fetch-head", ...flags];
  await git(gitDir, [...args, "--end-of-options", remote.url, ...refspecs], optionsFor(remote));
}

/** A clone must have its remote's format before the first fetch. */
export async function remoteFormat(remote: Remote): Promise<ObjectFormat> {
  // Naming no repository would let the settings of the working directory's apply.
  const listing = await git(devNull, ["ls-remote", "--heads", "--end-of-options", remote.url], optionsFor(remote));
  return formatOfId(/^\w+/.exec(listing)?.[0]);
}

/** The branches that were fetched, with their tips. */
export async function branchTips(gitDir: string): Promise<Map<string, string>> {
  const listing = await git(gitDir, ["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads/"]);
  return new Map(listing.split("\n").flatMap((line) => (line ? [line.split(" ") as [string, string]] : [])));
}

/** Without a leading "+", git only fast-forwards. */
export async function pushTo(gitDir: string, remote: Remote, refspec: string, flags: string[] = []): Promise<void> {
  const args = ["push", "--quiet", "--no-verify", ...flags];
  await git(gitDir, [...args, "--end-of-options", remote.url, refspec], optionsFor(remote));
}

const DAMAGE =
  /corrupt|bad object|not a git repository|bad config|inflate|unable to read|cannot lock ref|did not send all/;
/** Git has many words for a pack that builds on a damaged object, so any cause counts but those of `NOT_DAMAGE`. */
const PACK_FAILED = /unpack-objects failed|index-pack (?:failed|output)/;
const NOT_DAMAGE = /early EOF|unexpected disconnect|hung up|RPC failed|No space left|diskspace|quota|File too large/i;

/** Whether a fetch failed on what the clone already holds, so that only a new clone helps. */
export function isDamage(error: unknown): boolean {
  if (!(error instanceof GitError)) return false;
  return DAMAGE.test(error.stderr) || (PACK_FAILED.test(error.stderr) && !NOT_DAMAGE.test(error.stderr));
}

/** Whether a failed fetch's output says that the remote lacks what was asked for. */
export function isNotThere(stderr: string): boolean {
  return /not our ref|unadvertised object|couldn't find remote ref/.test(stderr);
}
