import { compilePattern } from "../../tags/pattern.ts";
import { linesOf } from "../lines/build.ts";
import type { CustomPin, Pin } from "../types.ts";
import { Unreadable } from "../yaml/parse.ts";
import { lineCounterOf } from "./section.ts";

/** Matching costs up to the size of the compiled pattern times that of the text. This much takes about a second. */
const MAX_PATTERN_STEPS = 20_000_000;
/** Dates, times and hashes before the version may change with it, so they are no part of its place. */
const VOLATILE = /\d[\d:TZ./-]{5,}|[0-9a-f]{7,}/g;
const MAX_PLACE_LENGTH = 200;

/** The most steps that these entries' patterns can take for each character of a file. */
export function patternSize(customPins: CustomPin[]): number {
  const programs = customPins.flatMap(({ pattern }) => (pattern === undefined ? [] : [compilePattern(pattern)]));
  return programs.reduce((sum, it) => sum + (typeof it === "string" ? 0 : it.programSize()), 0);
}

/** `known`, and the other pins that the `pattern` entries of the policy's `pins` find. Throws `Unreadable`. */
export function readByPattern(text: string, customPins: CustomPin[], known: Pin[]): Pin[] {
  const size = patternSize(customPins);
  if (size * text.length > MAX_PATTERN_STEPS) {
    const cost = `${size} instructions on ${text.length} characters, and the limit is ${MAX_PATTERN_STEPS} steps`;
    throw new Unreadable(
      `a pattern in the policy's "pins" is too costly for this file: ${cost}; simplify it or narrow its paths`,
      0,
    );
  }
  const lines = lineCounterOf(text);
  const pins = known.map((pin) => ({ ...pin }));
  const shaped = new Map(pins.flatMap((pin) => [pin.tag, pin.digest].map((value) => [`${pin.line} ${value}`, pin])));
  const taken = new Set<string>();
  for (const entry of customPins) {
    for (const pin of pinsMatching(text, entry, (at) => lines.linePos(at).line)) {
      const id = `${pin.line} ${pin.tag || pin.digest}`;
      if (taken.has(id)) continue;
      taken.add(id);
      const same = shaped.get(id);
      if (!same) pins.push(pin);
      else if (entry.kind) same.kind = pin.kind;
    }
  }
  return pins;
}

function* pinsMatching(text: string, entry: CustomPin, lineAt: (at: number) => number): Generator<Pin> {
  const program = entry.pattern === undefined ? "" : compilePattern(entry.pattern);
  if (typeof program === "string") return;
  const names = program.namedGroups();
  for (const { line, at } of linesOf(text)) {
    const match = program.matcher(line);
    if (!match.find()) continue;
    const group = (name: string): string => (Object.hasOwn(names, name) ? (match.group(name) ?? "") : "");
    const [image, written, digest] = [group("image"), group("tag"), group("digest")];
    if (!written && !digest) continue;
    const start = match.start(written ? "tag" : "digest");
    const lead = line.slice(0, start).replace(image, "").replace(VOLATILE, "");
    const place = lead
      .replace(/[\s"']+/g, " ")
      .trim()
      .slice(-MAX_PLACE_LENGTH);
    // The group may hold `tag@digest`, as a shape's value may.
    const [tag = "", inTag = ""] = /@sha\d+:/.test(written) ? written.split("@") : [written];
    const pin: Pin = {
      document: "",
      place,
      image: image || (entry.image ?? ""),
      tag,
      digest: digest || inTag,
      line: lineAt(at),
    };
    if (entry.kind && entry.kind !== "image") pin.kind = entry.kind;
    if (tag) pin.tagSpan = { start: at + start, end: at + start + tag.length };
    const digestAt = digest ? match.start("digest") : start + tag.length + 1;
    if (pin.digest) pin.digestSpan = { start: at + digestAt, end: at + digestAt + pin.digest.length };
    yield pin;
  }
}
