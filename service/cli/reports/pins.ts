import { type FileSurvey, surveyFiles } from "../../app/blind-spots/survey-files.ts";
import type { EvidenceOptions } from "../../app/evidence/outside.ts";
import type { Evidence } from "../../core/evidence/types.ts";
import { columns, counted } from "../../core/format/text.ts";
import { imageText, valueText } from "../../core/format/values.ts";
import { pinStatuses } from "../../core/pin-state/status.ts";
import { lastSetter } from "../../core/pin-state/value-change.ts";
import { kindOf, type PinKind } from "../../core/pins/kind.ts";
import { printJson, printLines, printWarning } from "../../infra/terminal.ts";
import { lookUpHistory } from "../local/local-evidence.ts";
import { type LocalOptions, withGivenRepository } from "../local/local-repository.ts";
import type { PinStatusAtLine } from "../local/pin-lines.ts";
import { withLines } from "../local/pin-lines.ts";
import { readHistory } from "../local/read-history.ts";

export interface PinsOptions extends EvidenceOptions, LocalOptions {
  format: "text" | "json";
}

export function pins(given: string | undefined, options: PinsOptions): Promise<number> {
  return withGivenRepository(options, async (local) => {
    const history = await readHistory(local, given);
    const { revision, tip, ledger, policy } = history;
    const present = ledger.latestEvents().filter(({ deleted }) => !deleted);
    const evidence = await lookUpHistory(
      local,
      options,
      history,
      present.flatMap((event) => lastSetter(event) ?? []),
    );
    const statuses = pinStatuses(ledger, policy, Date.now(), undefined, evidence.provenance);
    const records = (await withLines(local.repository, tip, statuses, policy.pins)).map((it) =>
      pinRecord(it, evidence),
    );
    const { unreadable } = await surveyFiles(local.repository, tip, policy);
    if (options.format === "text") {
      printLines([...pinsReport(revision, records), ...unreadableLines(unreadable)]);
    } else {
      printJson(records);
      for (const { file, problem } of unreadable) printWarning(`Could not read ${file}: ${problem}`);
    }
    return 0;
  });
}

/** The JSON form is public: add fields, but change none. */
interface PinRecord {
  file: string;
  line: number;
  kind: PinKind;
  image: string;
  tag: string;
  digest: string;
  floor: string | null;
  belowFloor: boolean;
  holds: { value: string; until: string | null }[];
  pin: string;
  /** The commit that its value names, if a source has that. */
  commit: string | null;
  /** Null unless an allowed registry said so. */
  inRegistry: boolean | null;
}

function pinRecord({ event, line, floor, isBelowFloor, holds }: PinStatusAtLine, evidence: Evidence): PinRecord {
  const { pin } = event;
  return {
    file: pin.file,
    line,
    kind: kindOf(pin),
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
    commit: evidence.provenance.factsOf(pin)?.commit?.id ?? null,
    inRegistry: evidence.lookupFor(lastSetter(event) ?? event)?.isPresent ?? null,
  };
}

function unreadableLines(unreadable: FileSurvey["unreadable"]): string[] {
  if (unreadable.length === 0) return [];
  return [
    "",
    `Could not read ${counted(unreadable.length, "file")}, so any versions there are not guarded:`,
    ...unreadable.map(({ file, problem }) => `  ${file}: ${problem}`),
  ];
}

function pinsReport(revision: string, records: PinRecord[]): string[] {
  if (records.length === 0) return [`${revision} has no pins outside ignored files and kinds that are off.`];
  const rows = records.map((record) => [
    `${record.file}:${record.line}`,
    imageText(record.image, record.kind),
    valueText(record),
    record.floor ?? "-",
    [
      ...(record.belowFloor ? ["below its floor"] : []),
      ...(record.inRegistry === false ? ["not in its registry"] : []),
      ...record.holds.map(({ value }) => `holds ${value}`),
    ].join(", "),
  ]);
  const files = new Set(records.map(({ file }) => file)).size;
  const below = records.filter(({ belowFloor }) => belowFloor).length;
  return [
    ...columns([["PLACE", "NAME", "TAG", "FLOOR"], ...rows]),
    "",
    `${counted(records.length, "pin")} in ${counted(files, "file")} of ${revision}, ${below || "none"} below the floor.`,
  ];
}
