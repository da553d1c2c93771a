import { AUTOCOMMIT_AUTHOR } from "../../../../core/ledger/attribution.ts";
import type { CommitterFacts } from "../../../../infra/signing/committer.ts";
import type { KeyFacts } from "../../../../infra/signing/key.ts";
import { type DoctorResult, EXPIRY_NOTICE_MS, fail, ok, okUnless, warn } from "../check.ts";
import type { Demand, SigningFacts } from "./demands.ts";

const LISTED = 3;

export interface SignatureWording {
  /** A clause that says that there is no key. */
  noKey: string;
  /** How to give it one. */
  addKey: string;
  /** What was looked at, if nothing demands signatures. */
  noDemand: string;
}

function someOf(texts: string[]): string {
  const distinct = [...new Set(texts)];
  const more = distinct.length > LISTED ? `; and ${distinct.length - LISTED} more` : "";
  return distinct.slice(0, LISTED).join("; ") + more;
}

const clauses = (demands: Demand[]): string => someOf(demands.map(({ text }) => text));

function withoutKey({ demands, unseen }: SigningFacts, { noKey, addKey, noDemand }: SignatureWording): DoctorResult[] {
  if (demands.length > 0) {
    const message = `${noKey}, but ${clauses(demands)}. An unsigned commit would be refused, or stall what verifies it.`;
    return warn(message, addKey);
  }
  if (unseen.length === 0) return ok(`${noKey}. ${noDemand}`);
  const message = `${noKey}. Cannot tell whether signatures are demanded: could not read ${someOf(unseen)}.`;
  return warn(message, `If they are: ${addKey}`);
}

function expiry({ expires }: KeyFacts, now: number): DoctorResult[] {
  if (expires === undefined || expires - now > EXPIRY_NOTICE_MS) return [];
  const [time, fix] = [new Date(expires).toISOString(), "Extend it, export it again, and restart the service."];
  return expires <= now
    ? fail(`The signing key expired at ${time}, so nothing lands.`, fix)
    : warn(`The signing key expires at ${time}. Nothing lands from then on.`, fix);
}

function untrustedByArgo({ kind, fingerprints }: KeyFacts, demands: Demand[]): DoctorResult[] {
  // An id that is not written out, as in a template, may be this key's.
  const mayBeOurs = (id: string): boolean =>
    !/^[0-9a-f]+$/i.test(id) || fingerprints.some((it) => it.endsWith(id.toUpperCase()));
  const others = demands.filter(({ keyIds }) => keyIds && (kind === "ssh" || !keyIds.some(mayBeOurs)));
  if (others.length === 0) return [];
  return kind === "ssh"
    ? warn(`The key is for SSH, but ${clauses(others)}, which are OpenPGP keys.`, "Give the service an OpenPGP key.")
    : warn(`The key is not listed where ${clauses(others)}.`, "Add its id there, and the public key to Argo CD.");
}

function unknownToHost({ email }: CommitterFacts, { kind, users }: KeyFacts, demands: Demand[]): DoctorResult[] {
  const byHost = demands.filter(({ by }) => by === "host");
  const isInKey = users.some((user) => user.toLowerCase().split(/[<>]/).includes(email.toLowerCase()));
  if (byHost.length === 0 || (kind === "ssh" ? email !== AUTOCOMMIT_AUTHOR.email : isInKey)) return [];
  const flaw = kind === "ssh" ? "is a placeholder" : "is none of the key's user IDs";
  return warn(
    `The committer's address ${email} ${flaw}, and ${clauses(byHost)}. A host verifies a signature by that address.`,
    'Give --committer "NAME <EMAIL>" of the account that has the key.',
  );
}

export function judgeSignatures(
  committer: CommitterFacts | undefined,
  signing: SigningFacts,
  wording: SignatureWording,
  now: number,
): DoctorResult[] {
  if (!committer?.key) return withoutKey(signing, wording);
  const { key, name, email } = committer;
  const { demands } = signing;
  const shown = `${key.kind === "ssh" ? "SSH" : "OpenPGP"} key ${key.fingerprints[0]}`;
  return okUnless(
    [...expiry(key, now), ...untrustedByArgo(key, demands), ...unknownToHost(committer, key, demands)],
    `Commits are signed as ${name} <${email}>, with the ${shown}. Whether verifiers trust it was not tried.`,
  );
}
