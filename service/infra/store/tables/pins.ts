import type { PinKind } from "../../../core/pins/kind.ts";

export interface PinTables {
  /** Made from the ledgers, for lists. No verdict depends on it. */
  pins: {
    id: string;
    repository: string;
    branch: string;
    file: string;
    key: string;
    line: number;
    kind: PinKind;
    image: string;
    tag: string;
    digest: string;
    floor: string | null;
    below_floor: number;
    held_until: number | null;
    holds: string;
    changed: number;
    writer: string;
  };
}
