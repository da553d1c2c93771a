import { placePins } from "../pins/changes.ts";
import type { FileChange, PinChange, PlacedPin } from "../pins/types.ts";

/** How one commit shifted the pins of a file that it left otherwise alone. Its size grows with the edits, not the pins. */
export interface LineShift {
  file: string;
  /** Ascending. From each old line up to the next run's, pins go down by so many lines. */
  runs: [line: number, by: number][];
  /** The new lines of pins that shared a line with another, and did not go with it. */
  apart?: [key: string, line: number][];
}

/** A file's shifts on one branch, the latest first. */
export interface ShiftHistory {
  shift: LineShift;
  position: number;
  previous: ShiftHistory | undefined;
}

/** `changes` are the commit's. Those carry their own lines. */
export function lineShifts(files: FileChange[], changes: PinChange[]): LineShift[] {
  const shifted = files.filter(mayHaveShifted);
  if (shifted.length === 0) return [];
  const changed = new Map(shifted.map(({ path }) => [path, new Set<string>()]));
  for (const { after } of changes) if (after) changed.get(after.file)?.add(after.key);
  return shifted.flatMap(({ path, before, after }) => {
    if (!before || !after) return [];
    const others = placePins(path, after.filePins).filter(({ key }) => !changed.get(path)?.has(key));
    const shift = shiftBetween(path, placePins(path, before.filePins), others);
    return shift.runs.length > 0 || shift.apart ? [shift] : [];
  });
}

/** Spares the usual commit, which changes only tags, from working out keys. */
function mayHaveShifted({ before, after }: FileChange): boolean {
  if (!before || !after) return false;
  const [was, is] = [before.filePins.pins, after.filePins.pins];
  return was.some(({ line, document, place, image }, index) => {
    const pin = is[index];
    return pin?.line !== line || pin.document !== document || pin.place !== place || pin.image !== image;
  });
}

function shiftBetween(file: string, before: PlacedPin[], after: PlacedPin[]): LineShift {
  const lines = new Map(after.map(({ key, line }) => [key, line]));
  const shift: LineShift = { file, runs: [] };
  let last = { line: 0, by: 0 };
  for (const { key, line } of before.sort((a, b) => a.line - b.line)) {
    const now = lines.get(key);
    if (now === undefined) continue;
    const by = now - line;
    if (line !== last.line) {
      if (by !== last.by) shift.runs.push([line, by]);
      last = { line, by };
    } else if (by !== last.by) {
      shift.apart ??= [];
      shift.apart.push([key, now]);
    }
  }
  return shift;
}

/** Spares a pin that seldom changes from going through all of its file's shifts after each new one. */
const reached = new WeakMap<PlacedPin, { latest: ShiftHistory; position: number; line: number }>();

/** The line of a pin that was recorded at `position`, after the shifts since. */
export function shiftedLine(pin: PlacedPin, position: number, latest: ShiftHistory | undefined): number {
  if (!latest || latest.position <= position) return pin.line;
  const known = reached.get(pin);
  const shifts: LineShift[] = [];
  let { line } = pin;
  for (let it: ShiftHistory | undefined = latest; it && it.position > position; it = it.previous) {
    if (it === known?.latest && position === known.position) {
      line = known.line;
      break;
    }
    shifts.push(it.shift);
  }
  for (const { runs, apart } of shifts.reverse()) {
    const by = runs.findLast(([start]) => start <= line)?.[1] ?? 0;
    line = apart?.find(([key]) => key === pin.key)?.[1] ?? Math.max(1, line + by);
  }
  reached.set(pin, { latest, position, line });
  return line;
}
