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
    /** The same for all spellings of one image, and so is the name. Both are "" for a pin that names none. */
    image_id: string;
    image_name: string;
    tag: string;
    /** From `orderText`. */
    tag_order: string;
    digest: string;
    floor: string | null;
    below_floor: number;
    held_until: number | null;
    holds: string;
    /** When its version was set, and by whom. */
    changed: number;
    writer: string;
  };
  /** The ids that the pins above had at other places, for the links and decisions of that time. */
  former_pins: {
    pin_id: string;
    id: string;
    repository: string;
    branch: string;
    /** In the ledger, of its last event there. Several pins may have left one place. */
    position: number;
  };
}
