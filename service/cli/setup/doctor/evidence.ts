import {
  EVIDENCE_TRIAL_MS,
  type EvidenceTrial,
  type HashedPin,
  type RegistryTrial,
  type SourceTrial,
} from "../../../app/evidence-trial/report.ts";
import { isSurelyHashed } from "../../../core/evidence/hashes.ts";
import { counted, printable } from "../../../core/format/text.ts";
import { POLICY_FILE } from "../../../core/policy/types.ts";
import { type DoctorResult, fail, ok, warn } from "./check.ts";

const LISTED = 5;

/** Who made the trial, and where its flags and credentials are set. */
export interface Asker {
  /** Starts a sentence. */
  who: string;
  /** Ends "Give --allow-source URL to ...". */
  commands: string;
  /** As much of the guarded repository as was searched for hashes. */
  searched: string;
}

function listing(results: DoctorResult[], lines: string[]): DoctorResult[] {
  const more = lines.length > LISTED ? [`and ${(lines.length - LISTED).toLocaleString("en")} more`] : [];
  return results.map((result) => ({ ...result, details: [...lines.slice(0, LISTED), ...more].map(printable) }));
}

function sourceResults({ url, outcome, cause, hashes, found }: SourceTrial, { who, commands }: Asker): DoctorResult[] {
  const has =
    hashes > 0 ? `Of the pins' hashes, it has ${found} of ${hashes}.` : "No pin that it is named for has a hash.";
  return {
    ok: ok(`${who} can fetch ${url}. ${has}`),
    "not-allowed": fail(
      `The policy names ${url}, which is not allowed.`,
      `Give ${commands} an --allow-source that covers it, or take it out of "sources".`,
    ),
    failed: fail(`${who} cannot fetch ${url}: ${cause}`, "Check the URL, and git's credentials for it."),
    slow: warn(
      `Cannot tell whether ${url} can be fetched: git did not finish within ${EVIDENCE_TRIAL_MS / 1000} s.`,
      "A first fetch may take longer, so try again. Check the way there, and that nothing prompts.",
    ),
    unused: warn(`Did not try ${url}: it matches no pin with a name and a hash.`, 'Check its "images" and "paths".'),
  }[outcome];
}

function unplacedResults(pins: HashedPin[], commits: Set<string>, { searched }: Asker): DoctorResult[] {
  const isOwn = (hash: string): boolean => commits.has(hash);
  const own = pins.filter(({ hashes }) => hashes.some(isOwn));
  const lost = pins.filter(({ hashes }) => !hashes.some(isOwn) && hashes.some(isSurelyHashed));
  const warning = warn(
    `Neither a source nor ${searched} has the hash of ${counted(lost.length, "pin")}, so a late build may pass there.`,
    `Name their repositories under "sources" in ${POLICY_FILE}. "highwater init --stdout" drafts that.`,
  );
  const places = lost.map(({ place }) => place);
  return [
    ...(own.length > 0 ? ok(`This repository itself has the hash of ${counted(own.length, "pin")}.`) : []),
    ...(lost.length > 0 ? listing(warning, places) : []),
  ];
}

function allowedResults({ host, values, found, absent, unknown }: RegistryTrial, { who }: Asker): DoctorResult[] {
  const asked = found + absent.length + unknown.length;
  const of =
    asked < values ? `the first ${asked} of the pins' ${values} values` : `the pins' ${counted(values, "value")}`;
  const failure = fail(
    `${who} got no answer from ${host} for ${unknown.length} of ${of}.`,
    "Check the way there, the credentials in Docker's config.json, and NODE_EXTRA_CA_CERTS for a private CA.",
  );
  const causes = unknown.map(({ value, cause }) => `${value}: ${cause}`);
  const lacks = warn(`${host} lacks ${absent.length} of ${of}.`, "Check that they were pushed, and not deleted since.");
  return [
    ...(found > 0 ? ok(`${who} finds ${found} of ${of} in ${host}.`) : []),
    ...(absent.length > 0 ? listing(lacks, absent) : []),
    ...(unknown.length > 0 ? listing(failure, causes) : []),
  ];
}

function registryResults(registries: RegistryTrial[], asker: Asker): DoctorResult[] {
  const allowed = registries.filter(({ isAllowed }) => isAllowed);
  const barred = registries.filter(({ isAllowed }) => !isAllowed);
  const needed = barred.filter(({ neededBy }) => neededBy.length > 0);
  const others = barred.filter(({ neededBy }) => neededBy.length === 0).map(({ host }) => host);
  const notAllowed = ({ host, neededBy }: RegistryTrial): DoctorResult[] =>
    warn(
      `The policy has "${neededBy.join('" and "')}" for pins in ${host}, which is not allowed, and so never asked.`,
      `Give ${asker.commands} --allow-registry ${host}, or keep that setting to other images with "overrides".`,
    );
  const unasked = listing(ok("Not allowed, and so not asked. The policy does not need them:"), others);
  return [
    ...allowed.flatMap((it) => allowedResults(it, asker)),
    ...needed.flatMap(notAllowed),
    ...(allowed.length > 0 && others.length > 0 ? unasked : []),
  ];
}

/** `own` are the hashes that the guarded repository has. Says nothing where no source or registry plays a part. */
export function evidenceResults(trial: EvidenceTrial, own: Set<string>, asker: Asker): DoctorResult[] {
  return [
    ...trial.sources.flatMap((source) => sourceResults(source, asker)),
    ...unplacedResults(trial.unplaced, own, asker),
    ...registryResults(trial.registries, asker),
  ].map((result) => ({ ...result, message: printable(result.message), fix: result.fix && printable(result.fix) }));
}
