import type { PlacedStanding } from "../local/placed-standings.ts";
import { columns } from "./columns.ts";
import { counted } from "./counted.ts";
import { imageText, valueText } from "./values.ts";

/** The JSON form is public: add fields, but change none. */
export interface PinRecord {
  file: string;
  line: number;
  image: string;
  tag: string;
  digest: string;
  floor: string | null;
  belowFloor: boolean;
  holds: { value: string; until: string | null }[];
  pin: string;
}

export function pinRecord({ event: { pin }, line, floor, isBelowFloor, holds }: PlacedStanding): PinRecord {
  return {
    file: pin.file,
    line,
    image: pin.image,
    tag: pin.tag,
    digest: pin.digest,
    floor: floor?.pin.tag ?? null,
    belowFloor: isBelowFloor,
    holds: holds.map(({ value, until }) => ({
      value,
      until: Number.isFinite(until) ? new Date(until).toISOString() : null,
    })),
    pin: pin.key,
  };
}

export function pinsReport(revision: string, records: PinRecord[]): string[] {
  if (records.length === 0) return [`${revision} has no pins outside ignored files.`];
  const rows = records.map((record) => [
    `${record.file}:${record.line}`,
    imageText(record.image),
    valueText(record),
    record.floor ?? "-",
    [...(record.belowFloor ? ["below its floor"] : []), ...record.holds.map(({ value }) => `holds ${value}`)].join(
      ", ",
    ),
  ]);
  const files = new Set(records.map(({ file }) => file)).size;
  const below = records.filter(({ belowFloor }) => belowFloor).length;
  return [
    ...columns([["PLACE", "IMAGE", "TAG", "FLOOR"], ...rows]),
    "",
    `${counted(records.length, "pin")} in ${counted(files, "file")} of ${revision}, ${below || "none"} below the floor.`,
  ];
}
