import { gatherEvidence } from "../../app/evidence/gather.ts";
import type { EvidenceOptions } from "../../app/evidence/outside.ts";
import type { RepoEvidence } from "../../app/evidence/repo-evidence.ts";
import { policyAt } from "../../app/history/policy-at.ts";
import { UserError } from "../../core/errors.ts";
import { Ledger } from "../../core/ledger/ledger.ts";
import { PinFloors } from "../../core/pin-state/pin-floors.ts";
import { directionOf, valueChangeOf } from "../../core/pin-state/value-change.ts";
import { weigh } from "../../core/pin-state/weigh.ts";
import { parseReference, parseVersion } from "../../core/pins/image.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import type { Policy } from "../../core/policy/types.ts";
import { policyWithoutFile } from "../../core/policy-file/in-force.ts";
import { defaultPolicy } from "../../core/policy-file/schema.ts";
import { isInferred } from "../../core/tags/order.ts";
import type { Direction } from "../../core/tags/types.ts";
import { Repository } from "../../infra/git/repository.ts";
import { findCommitId, findGitDir } from "../../infra/git/revisions.ts";
import { tipsInPlace } from "../../infra/git/source-clone.ts";
import { readBasePolicy, readPolicyFile } from "../../infra/policy/files.ts";
import { printWarning } from "../../infra/terminal.ts";
import { withEvidence } from "./local-evidence.ts";
import type { LocalOptions } from "./local-repository.ts";

export interface CompareOptions extends EvidenceOptions, LocalOptions {
  policy?: string;
  /** The image that bare tags belong to. */
  image?: string;
}

type Compare = (from: string, to: string) => Promise<Direction>;

/** Compares as the rules would for a pin in the repository at hand, if there is one. */
export async function withValueOrder(
  options: CompareOptions,
  work: (compare: Compare) => Promise<void>,
): Promise<void> {
  const gitDir = await findGitDir(options.directory).catch((error) => {
    if (!(error instanceof UserError) || options.directory !== ".") throw error;
  });
  const repository = gitDir ? new Repository(gitDir) : undefined;
  try {
    const tip = gitDir && (await findCommitId(gitDir, "HEAD"));
    const own =
      repository && tip
        ? { repository, defaults: [tip], others: (await tipsInPlace(repository.gitDir)).all }
        : undefined;
    const base = readBasePolicy(options);
    const given = options.policy === undefined ? undefined : readPolicyFile(options.policy, base);
    const policy = comparing(
      given ?? (own && tip ? await policyAt(own.repository, tip, base) : policyWithoutFile(base)),
      options,
    );
    const warned = new Set<string>();
    const compareWith =
      (known: RepoEvidence): Compare =>
      async (from, to) => {
        const ledger = new Ledger();
        const changes = [{ before: pinOf(from, options.image), after: pinOf(to, options.image) }];
        const [event] = ledger.fork().append({ commit: "", writer: { name: "", email: "" }, time: 1, changes }).events;
        if (!event) return "unordered";
        const { provenance, lookupFor } = await gatherEvidence(known, { ledger, policy }, [event], {
          own,
          fetchesOnce: true,
        });
        for (const gap of lookupFor(event)?.gaps ?? [])
          if (warned.size < warned.add(gap).size) printWarning(`[unverified] ${gap}`);
        return directionOf(weigh(valueChangeOf(policy, event, provenance), new PinFloors(), lookupFor(event)));
      };
    await withEvidence(options, (known) => work(compareWith(known)));
  } finally {
    repository?.close();
  }
}

/** The values are in no file, so only what a policy says of all files applies. A source named in full is tried too. */
function comparing({ order, sources }: Policy, { allowSource = [] }: CompareOptions): Policy {
  const named = allowSource.filter((glob) => !/[*?[{!]/.test(glob)).map((repository) => ({ repository }));
  return {
    ...defaultPolicy,
    order: isInferred(order) ? order : "auto",
    missing: "off",
    sources: [...sources.map(({ repository, images }) => ({ repository, images })), ...named],
  };
}

function pinOf(text: string, image = ""): PlacedPin {
  const version = parseVersion(text);
  const reference = version ? undefined : parseReference(text);
  const { tag, digest } =
    version ?? (reference?.tag || reference?.digest ? reference : { tag: { text }, digest: undefined });
  return {
    file: "",
    key: "",
    line: 1,
    image: reference?.image ?? image,
    tag: tag?.text ?? "",
    digest: digest?.text ?? "",
  };
}
