import semver from "semver";

/** Undefined when the range cannot be read. */
export function inRange(range: string, version: string): boolean | undefined {
  return semver.validRange(range) === null ? undefined : semver.satisfies(version, range);
}
