import type { TagToken } from "./tokens.ts";

function words(list: string): ReadonlySet<string> {
  return new Set(list.split(" "));
}

/** The number after one of these counts builds. After any other word it names a variant, as in `java17`. */
export const COUNTER_WORDS = words(
  "r rev revision b build ci run ls k3s rke2r rancher eksbuild gke u update p patch post hotfix hf " +
    "rel release dev devel develop nightly unstable edge main master trunk",
);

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
