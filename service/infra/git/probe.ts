// A probe is a push that runs a repository's pre-receive hooks and can change nothing. It claims that a branch is at a
// commit which does not exist, and git moves a branch only from the commit that a push names. Git's own client always
// names the true one, so the request is written here.

import { createHash } from "node:crypto";
import { formatOfId } from "./pack.ts";

const EMPTY_PACK_HEADER = Buffer.from("PACK\0\0\0\x02\0\0\0\0");
const LENGTH_DIGITS = 4;
const MESSAGE_BAND = 2;

export function isProbe({ old }: { old: string | undefined }): boolean {
  return /^f+$/.test(old ?? "");
}

/** The body of a request to `git-receive-pack`. `commit` is any that the repository has. */
export function probeRequest(branch: string, commit: string): Buffer {
  const format = formatOfId(commit);
  const update = `${"f".repeat(commit.length)} ${commit} refs/heads/${branch}`;
  const line = `${update}\0report-status side-band-64k object-format=${format}`;
  const length = (Buffer.byteLength(line) + LENGTH_DIGITS).toString(16).padStart(LENGTH_DIGITS, "0");
  const checksum = createHash(format).update(EMPTY_PACK_HEADER).digest();
  return Buffer.concat([Buffer.from(`${length}${line}0000`), EMPTY_PACK_HEADER, checksum]);
}

/** What the hooks printed. Undefined unless the reply shows that git got as far as turning the probe down. */
export function hookOutputIn(reply: Buffer): string | undefined {
  const [messages, report]: [Buffer[], Buffer[]] = [[], []];
  for (let at = 0; at < reply.length; ) {
    const length = Number.parseInt(reply.toString("latin1", at, at + LENGTH_DIGITS), 16);
    if (!(length > LENGTH_DIGITS)) break;
    const band = reply[at + LENGTH_DIGITS] === MESSAGE_BAND ? messages : report;
    band.push(reply.subarray(at + LENGTH_DIGITS + 1, at + length));
    at += length;
  }
  const isTurnedDown = /unpack ok\n\w{4}ng refs\/heads\/\S+ (?!missing)/.test(Buffer.concat(report).toString());
  return isTurnedDown ? Buffer.concat(messages).toString() : undefined;
}
