import { compareDigits, compareText, withoutLeadingZeros } from "./text.ts";

/** A total order on the texts that `read` accepts. */
export interface Scale<Key> {
  read(text: string): Key | undefined;
  compare(a: Key, b: Key): number;
}

interface Semver {
  core: string[];
  prerelease: string[];
}

interface Decimal {
  sign: number;
  whole: string;
  fraction: string;
}

const SEMVER = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-([\dA-Za-z.-]+))?(?:\+([\dA-Za-z.-]+))?$/;
const DECIMAL = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?$/;
const DIGITS = /^\d+$/;

/** As Flux reads it: three dot-separated parts are needed, and `v` and leading zeros are allowed. */
export const semverScale: Scale<Semver> = {
  read(text: string): Semver | undefined {
    const match = text.split(".", 3).length === 3 ? SEMVER.exec(text) : null;
    if (!match) return undefined;
    const [, major = "0", minor = "0", patch = "0", pre, build] = match;
    const prerelease = pre?.split(".") ?? [];
    if (prerelease.some((part) => part === "" || /^0\d+$/.test(part)) || build?.split(".").includes(""))
      return undefined;
    return { core: [major, minor, patch].map(withoutLeadingZeros), prerelease };
  },
  compare(a: Semver, b: Semver): number {
    const released = Number(a.prerelease.length === 0) - Number(b.prerelease.length === 0);
    return compareIdentifiers(a.core, b.core) || released || compareIdentifiers(a.prerelease, b.prerelease);
  },
};

function compareIdentifiers(a: string[], b: string[]): number {
  const index = a.findIndex((part, at) => part !== b[at]);
  const x = a[index];
  const y = b[index];
  if (x === undefined || y === undefined) return a.length - b.length;
  if (DIGITS.test(x)) return DIGITS.test(y) ? compareDigits(x, y) : -1;
  return DIGITS.test(y) ? 1 : compareText(x, y);
}

/** Exact decimals. Exponents are rejected, because `1234e56` is far more likely a hash. */
export const numerical: Scale<Decimal> = {
  read(text: string): Decimal | undefined {
    const match = DECIMAL.exec(text);
    if (!match) return undefined;
    const [, minus, whole, decimals = ""] = match;
    let end = decimals.length;
    while (decimals[end - 1] === "0") end--;
    const sign = /[1-9]/.test(text) ? (minus === "-" ? -1 : 1) : 0;
    return { sign, whole: withoutLeadingZeros(whole || "0"), fraction: decimals.slice(0, end) };
  },
  compare(a: Decimal, b: Decimal): number {
    return a.sign - b.sign || a.sign * (compareDigits(a.whole, b.whole) || compareText(a.fraction, b.fraction));
  },
};

/** Byte order, which differs from JavaScript's order of UTF-16 units. */
export const alphabetical: Scale<string> = {
  read: (text: string): string => Buffer.from(text).toString("latin1"),
  compare: compareText,
};
