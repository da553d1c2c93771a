import { counted } from "../../core/format/text.ts";
import type { EvidenceNeeds } from "../local/evidence-needs.ts";
import { comment, LISTED, listed } from "./draft-comments.ts";
import { type GuessedSource, guessSources } from "./guess-sources.ts";

const LISTED_GLOBS = 20;

export function hashSentences({ ownHashes, otherHashes }: EvidenceNeeds): string[] {
  const own = `Commit hashes of this repository: ${counted(ownHashes.length, "pin")}.`;
  const other = `Commit hashes that this repository lacks: ${counted(otherHashes.length, "pin")}.`;
  return [
    ...(ownHashes.length > 0 ? [`${own} Its history orders them, with no setting.`] : []),
    ...(otherHashes.length > 0 ? [`${other} To order them by ancestry, name their "sources".`] : []),
  ];
}

function entryLines({ repository, key, globs }: GuessedSource): string[] {
  return [
    `  - repository: ${JSON.stringify(repository)}`,
    `    ${key}:`,
    ...globs.slice(0, LISTED_GLOBS).map((glob) => `      - ${JSON.stringify(glob)}`),
    ...(globs.length > LISTED_GLOBS ? [`      # and ${globs.length - LISTED_GLOBS} more`] : []),
  ];
}

/** The entries are comments, since a wrong guess would draw a warning on every push. */
export function hashesDraft(needs: EvidenceNeeds): string[] {
  const guesses = guessSources(needs);
  if (guesses.length === 0) return comment(...hashSentences(needs));
  const shown = guesses.slice(0, LISTED);
  const allowed = new Set(shown.map(({ repository }) => repository.replace(/[^/]+$/, "*")));
  return [
    ...comment(
      ...hashSentences(needs),
      "The URLs below are guesses, in which {name} is the last part of an image's name. Correct and uncomment them.",
      ...(shown.some(({ key }) => key === "paths")
        ? ['Pins that name no image go by "paths". Repeat that entry for each repository that they come from.']
        : []),
      'A source that cannot be asked draws a warning on each change. "serve", "check" and "replay" must allow it:',
      ...[...allowed].map((glob) => `  --allow-source '${glob}'`),
    ),
    // Not shortened as other comments are, since an entry must stay whole.
    ...["sources:", ...shown.flatMap(entryLines)].map((line) => `# ${line}`),
    ...(guesses.length > LISTED ? comment(`  # and ${guesses.length - LISTED} more`) : []),
  ];
}

export function digestsDraft({ digestHosts }: EvidenceNeeds): string[] {
  if (digestHosts.length === 0) return [];
  return comment(
    `Digests: ${counted(digestHosts.length, "pin")}. Only the registry can order two digests of one tag.`,
    'That takes no setting here, but "serve" and "check" must allow it:',
    ...listed([...new Set(digestHosts)], (host) => [`--allow-registry ${host}`]),
  );
}
