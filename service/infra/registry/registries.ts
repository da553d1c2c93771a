import type { Answer, ImageDetails, OnLookup } from "../../core/evidence/answer.ts";
import type { Database } from "../store/database.ts";

export interface RegistryOptions {
  /** Globs on `HOST[:PORT]`. No other registry is contacted. */
  allowed: string[];
  /** Shares answers between replicas. Without it, they are kept in memory. */
  database?: Database;
  onLookup?: OnLookup;
}

/** Asks the registries that the operator allows. No method throws, and each returns as soon as `signal` aborts. */
export class Registries {
  constructor(readonly options: RegistryOptions) {}

  allows(_name: string): boolean {
    return false;
  }

  /** `witness` is another tag or digest of the image that likely exists. `isFresh` passes over the cache. */
  async digest(
    _name: string,
    _reference: string,
    _options: { signal: AbortSignal; witness?: string; isFresh?: boolean },
  ): Promise<Answer<string>> {
    return { outcome: "unknown", cause: "it is not allowed" };
  }

  async details(_name: string, _reference: string, _options: { signal: AbortSignal }): Promise<Answer<ImageDetails>> {
    return { outcome: "unknown", cause: "it is not allowed" };
  }

  /** A list from the cache is at most `maxAge` milliseconds old. */
  async tags(_name: string, _options: { signal: AbortSignal; maxAge: number }): Promise<Answer<string[]>> {
    return { outcome: "unknown", cause: "it is not allowed" };
  }
}
