import { UserError } from "../errors.ts";
import { type Grant, hasRole, isForAll, type ReaderRole } from "./grant.ts";
import { repositoryGlobProblem } from "./repository-glob.ts";

/** What the members of one of the provider's groups get. */
export interface GroupRole {
  group: string;
  grant: Grant & { role: ReaderRole };
}

/** Read from the end, since a group may hold "=" and ":" itself. */
const ENTRY = /^(.*)=\s*(viewer|operator|admin)\s*(?::(.*))?$/;
/** A whole entry within a group's name. In an LDAP name such as `cn=admin,ou=groups` it is none. */
const EARLIER_ENTRY = /(?<!(?:^|,)\s*(?:cn|ou|o|dc|uid))=(?:viewer|operator|admin)[:,;\s]/i;

function parseEntry(text: string): GroupRole {
  const fault = (problem: string): UserError => new UserError(`--oidc-role "${text}" ${problem}.`);
  const [, name = "", role, pattern] = ENTRY.exec(text) ?? [];
  const [group, glob] = [name.trim(), pattern?.trim()];
  if (!group) throw fault("is not GROUP=ROLE[:REPOSITORY_GLOB], where ROLE is viewer, operator or admin");
  if (EARLIER_ENTRY.test(group)) throw fault("holds several roles. Repeat the flag, or give one a line");
  const problem = glob === undefined ? undefined : repositoryGlobProblem(glob);
  if (problem) throw fault(`has a glob that ${problem}`);
  return { group, grant: { role: role as ReaderRole, ...(glob && { repository: glob, isGlob: true }) } };
}

/** Each value may hold several entries, one a line. Groups may hold any other separator. */
export function parseGroupRoles(values: string[]): GroupRole[] {
  const lines = values.flatMap((value) => value.split(/[\r\n]/)).map((line) => line.trim());
  return lines.filter(Boolean).map(parseEntry);
}

/** The highest role first, and none that another makes needless. Each role stays with its own repositories. */
export function grantsOfGroups(roles: GroupRole[], groups: string[]): Grant[] {
  const held = roles.filter(({ group }) => groups.includes(group)).map(({ grant }) => grant);
  const rank = (grant: Grant): number => Number(hasRole(grant, "operator")) + Number(hasRole(grant, "admin"));
  held.sort((a, b) => rank(b) - rank(a) || Number(isForAll(b)) - Number(isForAll(a)));
  return held.filter(
    (grant, index) => !held.slice(0, index).some((other) => isForAll(other) || other.repository === grant.repository),
  );
}
