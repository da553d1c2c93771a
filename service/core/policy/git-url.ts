import { isAbsolute } from "node:path";

const SCP_LIKE = /^(?:\w[\w.-]*@)?\w[\w.-]*:(?![:/]\/|:)/;
/** Matches `USER:PASSWORD@`, even with no scheme or with characters that a URL parser rejects. */
const PASSWORD = /^(?:\w+:\/\/)?[^/@:]*:[^/]*@/;
const OPTION_AS_HOST = /^\w+:\/\/(?:[^/]*@)?(?:-|%2d)/i;

export const GIT_URL_FORMS = "an https, http, ssh or file URL, USER@HOST:PATH, or an absolute path";

/** Finds git transports that run commands, and passwords, which git would keep where others can read them. */
export function gitUrlFault(url: string): "form" | "password" | undefined {
  const parsed = /^(?:https?|ssh|file):\/\//.test(url) && URL.canParse(url) ? new URL(url) : undefined;
  if (/\p{Cc}/u.test(url) || OPTION_AS_HOST.test(url) || !(parsed || isAbsolute(url) || SCP_LIKE.test(url)))
    return "form";
  return parsed?.password || PASSWORD.test(url) ? "password" : undefined;
}
