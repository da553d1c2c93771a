import { AUTOCOMMIT_AUTHOR } from "../../../../core/ledger/attribution.ts";
import { isSigned, parseCommit } from "../../../../infra/git/commit.ts";
import type { Repository } from "../../../../infra/git/repository.ts";
import { filesMatching } from "../../../../infra/git/revisions.ts";
import { git } from "../../../../infra/git/run.ts";
import { isOtherRepository, readFluxSetup, readTextAt } from "../../../local/flux-setup.ts";
import { demandsInFile, type SigningFacts } from "./demands.ts";

const FILES = ["*.yaml", "*.yml", "*.json"];
const WORDS = [["GitRepository", '^[^#]*(verify"?:|/spec/verify)'], ['^[^#]*signatureKeys"?:']];
const COMMITS_SEARCHED = 500;

export function joinSigningFacts(all: SigningFacts[]): SigningFacts {
  return { demands: all.flatMap(({ demands }) => demands), unseen: all.flatMap(({ unseen }) => unseen) };
}

/** What the Flux and Argo CD objects in a commit demand of this repository. */
export async function signingFactsInFiles(repository: Repository, commit: string): Promise<SigningFacts> {
  const files = await Promise.all(WORDS.map((words) => filesMatching(repository.gitDir, commit, words, FILES)));
  const found: SigningFacts[] = [];
  for (const file of new Set(files.flat())) found.push(demandsInFile(file, await readTextAt(repository, commit, file)));
  const { demands, unseen } = joinSigningFacts(found);
  const sources = demands.some(({ url }) => url) ? (await readFluxSetup(repository, commit)).sources : [];
  return { demands: demands.filter(({ url }) => !url || !isOtherRepository([url], sources)), unseen };
}

/** Whether each of a branch's latest commits is signed, the latest first. The service's own say nothing of the rest. */
export async function latestSigned(repository: Repository, tip: string, count: number): Promise<boolean[]> {
  const listing = await git(repository.gitDir, ["rev-list", "--first-parent", `-${COMMITS_SEARCHED}`, tip, "--"]);
  const commits = await repository.objects(listing.trim().split("\n"));
  return commits
    .flatMap((it) => (it?.content && parseCommit(it.id, it.content).author.email !== AUTOCOMMIT_AUTHOR.email ? it : []))
    .slice(0, count)
    .map(({ content }) => isSigned(String(content)));
}
