/** Git repeats a line that it cannot read from a credential helper, and that line may be the secret itself. */
const CREDENTIAL_ECHO = /(invalid credential line|url has no scheme|credential url cannot be parsed):.*/g;
/** The lines of git, the host and ssh. Traces and what a helper prints are not among them. */
const KNOWN_LINE = /^(?:fatal|error|remote|ssh|gitea|forgejo):|^! |^Host key |^\S+: Permission denied \(/i;
const SHOWN_LINES = 6;

function linesOf(stderr: string): string[] {
  const lines = stderr.replace(CREDENTIAL_ECHO, "$1").split("\n");
  return lines.map((line) => line.trim()).filter((line) => !/^(?:remote: ?)?(?:error:)?$/.test(line));
}

export function withoutUserInfo(text: string): string {
  return text.replace(/(\/\/)[^/\s]*@/g, "$1");
}

/** The end of what git said, on one line and without credentials. */
export function gitWords(stderr: string): string {
  return withoutUserInfo(linesOf(stderr).slice(-SHOWN_LINES).join(" "));
}

/** As `gitWords`, for the holder of a hook's token, who may not learn the push URL. */
export function gitWordsForHook(stderr: string, url: string): string {
  const [, user, host, path] = url.startsWith("/")
    ? [url, undefined, undefined, url]
    : (/^(?:\w+:\/\/)?(?:([^/@]*)@)?(\[[^\]]*\]|[^:/]*)(?::\d+(?=\/))?:?(.*)$/.exec(url) ?? []);
  const known = linesOf(stderr).filter((line) => KNOWN_LINE.test(line));
  let text = gitWords(known.join("\n")).replace(/\b\w+:\/\/[^\s']*/g, "URL");
  const parts = [
    [url, "URL"],
    [user && `${user}@${host}`, "HOST"],
    [path?.replace(/^\/|(?:\.git)?\/?$/g, ""), "PATH"],
    [host?.replace(/^\[|\]$/g, ""), "HOST"],
  ];
  for (const [part, name = ""] of parts) {
    const literal = part?.replace(/[^\w]/g, "\\$&");
    if (literal) text = text.replace(new RegExp(`(?<!\\w)${literal}(?!\\w)`, "g"), name);
  }
  return text;
}
