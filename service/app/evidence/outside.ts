import { Registries } from "../../infra/registry/registries.ts";
import { Sources } from "../../infra/sources/sources.ts";

/** What the operator lets the gate contact. */
export interface Outside {
  sources: Sources;
  registries: Registries;
}

/** The flags that say so. */
export interface EvidenceOptions {
  allowSource?: string[];
  allowRegistry?: string[];
}

export function nothingAllowed(): Outside {
  return {
    sources: new Sources({ allowed: [], folder: "" }),
    registries: new Registries({ allowed: [] }),
  };
}
