import { hash } from "node:crypto";
import type { CustomPin } from "../pins/types.ts";
import { matchesGlobs } from "./glob.ts";

/** The entries of the policy's `pins` that apply to a file. */
export function customPinsFor(customPins: CustomPin[], path: string): CustomPin[] {
  return customPins.filter(({ paths }) => matchesGlobs(paths, "path", path));
}

/** Equal for entries that find the same pins. "" for none. Stored history is read again when it changes. */
export function customPinsId(customPins: CustomPin[]): string {
  if (customPins.length === 0) return "";
  const fields = customPins.map(({ paths, key, pattern, image, kind }) => [paths, key, pattern, image, kind]);
  return hash("sha256", JSON.stringify(fields)).slice(0, 32);
}
