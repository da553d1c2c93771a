import { imageName } from "../pins/image.ts";
import type { PlacedPin } from "../pins/types.ts";
import { GIT_URL_FORMS, gitUrlFault } from "./git-url.ts";
import { matchesGlobs } from "./glob.ts";
import { isSelected } from "./settings.ts";
import type { Policy } from "./types.ts";

const NAME = "{name}";
const PLAIN_NAME = /^\w[\w.-]*$/;
/** What would make a URL lead elsewhere than a glob on its text suggests. */
const DETOUR =
  /[?#\\]|(?:^|[/:])\.\.?(?:[/;]|$)|%(?:2[5ef]|5c|0)|^\w+:\/\/[^/]*(?:%|@[^/]*@)|^[^/]*:[^/]*:|^file:\/\/[^/]/i;

/** Why a `repository` of the policy's `sources` cannot be used. It continues a sentence that the value starts. */
export function sourceUrlProblem(template: string): string | undefined {
  const url = template.replaceAll(NAME, "name");
  const fault = gitUrlFault(url);
  if (fault === "password") return "holds a password; give git a credential helper or an SSH key instead";
  if (fault) return `must be ${GIT_URL_FORMS}`;
  if (/[{}]/.test(url)) return `has braces, and only ${NAME} has a meaning`;
  return DETOUR.test(url)
    ? 'must lead straight to a repository, with no "..", "?", "#" or escaped separator'
    : undefined;
}

export function takesName({ repository }: { repository: string }): boolean {
  return repository.includes(NAME);
}

/** The URLs that are the same for every image. */
export function fixedSourceUrls({ sources }: Policy): string[] {
  return sources.filter((it) => !takesName(it)).map(({ repository }) => repository);
}

/** The URLs of the sources that the policy names for a pin. */
export function sourceUrlsFor({ sources }: Policy, { file, image }: Pick<PlacedPin, "file" | "image">): string[] {
  if (sources.length === 0) return [];
  const name = imageName(image);
  const usable = sources.filter((it) => PLAIN_NAME.test(name) || !takesName(it));
  const urls = usable.filter((it) => isSelected(it, file, image)).map((it) => it.repository.replaceAll(NAME, name));
  return [...new Set(urls)];
}

/** Whether the operator's globs admit a URL. A star stays within one segment, so one in a host's name stays there. */
export function isSourceAllowed(globs: string[], url: string): boolean {
  if (sourceUrlProblem(url)) return false;
  // In `https://host@other`, what looks like the host is a user's name.
  const hasUser = /^\w+:\/\/[^/]*@/.test(url);
  const bare = url.replace(/(?:\/?\.git)?\/*$/, "");
  const path = bare.replace(/^file:\/\//, "");
  const places = path.startsWith("/") ? [path, `file://${path}`] : [bare];
  const spellings = [url, ...places.flatMap((place) => [place, `${place}.git`, `${place}/`])];
  const isExcluded = globs.some((glob) => glob.startsWith("!") && matchesAny([glob.slice(1)], spellings));
  return (
    !isExcluded &&
    (globs.includes("*") || matchesAny(hasUser ? globs.filter((glob) => /@|^\*\*$/.test(glob)) : globs, spellings))
  );
}

function matchesAny(globs: string[], spellings: string[]): boolean {
  return spellings.some((spelling) => matchesGlobs(globs, "branch", spelling));
}

/** Such as "acme/api". */
export function sourceLabel(url: string): string {
  const path = url.replace(/^\w+:\/\/[^/]*|^[^/]*:/, "").replace(/(?:\/?\.git)?\/*$/, "");
  return path.split("/").filter(Boolean).slice(-2).join("/") || "its source";
}
