import { columns, counted } from "../../core/format/text.ts";
import { imageText, valueText } from "../../core/format/values.ts";
import { pinStatuses } from "../../core/pin-state/status.ts";
import { printJson, printLines } from "../../infra/terminal.ts";
import { withRepository } from "../local/local-repository.ts";
import type { PinStatusAtLine } from "../local/pin-lines.ts";
import { withLines } from "../local/pin-lines.ts";
import { readHistory } from "../local/read-history.ts";

export interface PinsOptions {
  directory: string;
  format: "text" | "json";
}

export function pins(given: string | undefined, options: PinsOptions): Promise<number> {
  return withRepository(options.directory, async (local) => {
    const { revision, tip, ledger, policy } = await readHistory(local, given);
    const placed = await withLines(local.repository, tip, pinStatuses(ledger, policy, Date.now()), policy.pins);
    const records = placed.map(pinRecord);
    if (options.format === "json") printJson(records);
    else printLines(pinsReport(revision, records));
    return 0;
  });
}

/** The JSON form is public: add fields, but change none. */
interface PinRecord {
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

function pinRecord({ event: { pin }, line, floor, isBelowFloor, holds }: PinStatusAtLine): PinRecord {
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

function pinsReport(revision: string, records: PinRecord[]): string[] {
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
