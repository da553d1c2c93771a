import type { TagToken } from "./tokens.ts";

function words(list: string): ReadonlySet<string> {
  return new Set(list.split(" "));
}

const REVISIONS = "r rev revision ls k3s rke2r rancher eksbuild gke u update p patch post hotfix hf rel release";

/** The number after one of these counts builds. After any other word it names a variant, as in `java17`. */
export const COUNTER_WORDS = words(
  `${REVISIONS} b build ci run dev devel develop nightly unstable edge main master trunk`,
);

/** After a version, these mark a build of the release itself. Any other word may name a prerelease. */
export const RELEASE_WORDS = words(`${REVISIONS} final ga stable lts alpine debian ubuntu ubi slim distroless`);

/** The number after one of these is an id: a higher one is not a later build. */
export const PULL_REQUEST_WORDS = words("pr mr pull pullrequest request");
export const TICKET_WORDS = words("issue issues ticket jira bug bugfix fix feat feature task story review");

/** Prerelease stages, in order. The other prerelease words are only known to come before the release. */
export const STAGES: readonly string[] = ["alpha", "beta", "rc"];
export const PRERELEASE_WORDS = words("alpha beta rc pre prerelease preview snapshot milestone canary");

/** A token's word in lower case, or an empty string. */
export function wordOf(token: TagToken | undefined): string {
  return token?.kind === "word" ? token.text.toLowerCase() : "";
}
