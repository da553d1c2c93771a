export interface Challenge {
  /** In lower case, as are the parameters' names. */
  scheme: string;
  parameters: Map<string, string>;
}

const SCHEME_OR_PARAMETER = /([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;
const LONGEST_PAUSE_MS = 10 * 60_000;

/** `WWW-Authenticate` may hold several challenges, with the same commas between them as between parameters. */
export function parseChallenges(header: string | null): Challenge[] {
  const challenges: Challenge[] = [];
  for (const [, name = "", quoted, bare] of (header ?? "").matchAll(SCHEME_OR_PARAMETER)) {
    const value = quoted?.replace(/\\(.)/g, "$1") ?? bare;
    if (value === undefined) challenges.push({ scheme: name.toLowerCase(), parameters: new Map() });
    else challenges.at(-1)?.parameters.set(name.toLowerCase(), value);
  }
  return challenges;
}

/** In milliseconds, and capped, so that one reply cannot silence a registry for good. */
export function parseRetryAfter(header: string | null, now: number): number | undefined {
  if (!header || !/^\d+$|^[A-Za-z]{3}/.test(header)) return undefined;
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(wait) ? undefined : Math.min(Math.max(wait, 0), LONGEST_PAUSE_MS);
}

export function nextLinkOf(header: string | null): string | undefined {
  const links = [...(header ?? "").matchAll(/<([^<>]*)>([^<]*)/g)];
  return links.find(([, , parameters = ""]) => /;\s*rel="?next\b/i.test(parameters))?.[1];
}
