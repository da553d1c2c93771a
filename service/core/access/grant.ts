/** Each role after the first may do all that the one before it may, except send pushes. */
export const ROLES = ["hook", "viewer", "operator", "admin"] as const;

export type Role = (typeof ROLES)[number];
export type ReaderRole = Exclude<Role, "hook">;

/** A role, for one repository, those that fit a glob, those of one host, or all. */
export interface Grant {
  role: Role;
  repository?: string;
  /** Whether `repository` is a glob. Code that does not know of this takes it for a name, and so grants no more. */
  isGlob?: boolean;
  host?: string;
}

/** Someone who reads or acts, with a token or after signing in. */
export interface Reader {
  /** Of the token or the session. */
  id: string;
  /** As the audit list shows it. */
  name: string;
  grants: Grant[];
}

export function hasRole({ role }: Grant, least: ReaderRole): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(least);
}

export function isForAll({ repository, host }: Grant): boolean {
  return repository === undefined && host === undefined;
}

export function scopeText({ repository, isGlob, host }: Grant): string {
  if (repository !== undefined) return isGlob ? `repositories that fit ${repository}` : repository;
  return host === undefined ? "every repository" : `the host ${host}`;
}
