import { printable } from "../format/text.ts";

/** What a provider says of someone, in an ID token or from its userinfo endpoint. */
export type Claims = Record<string, unknown>;

const NAME_CLAIMS = ["preferred_username", "email", "name"];
const LONGEST_NAME = 200;

/** A claim's own name may hold dots, as a URL does. Otherwise they lead into an object. */
function claimAt(claims: Claims, path: string): unknown {
  return claims[path] ?? path.split(".").reduce<unknown>((value, key) => (value as Claims | undefined)?.[key], claims);
}

/** Undefined if there is no such claim. Some providers send a lone group as plain text. */
export function groupsClaimed(claims: Claims, claim: string): string[] | undefined {
  const value = claimAt(claims, claim);
  if (typeof value === "string") return [value];
  return Array.isArray(value) ? value.filter((it) => typeof it === "string") : undefined;
}

/** Entra leaves the groups out when there are too many, and points to its own API. */
export function areGroupsWithheld(claims: Claims, claim: string): boolean {
  return (claims._claim_names as Claims | undefined)?.[claim] !== undefined;
}

export function nameClaimed(claims: Claims, claim: string | undefined): string | undefined {
  const name = (claim ? [claim] : NAME_CLAIMS)
    .map((it) => claimAt(claims, it))
    .find((value): value is string => typeof value === "string" && value.trim() !== "");
  return name && printable(name.trim()).slice(0, LONGEST_NAME);
}
