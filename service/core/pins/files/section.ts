import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { LineCounter } from "yaml";
import type { FilePins } from "../types.ts";
import { attachMarkersAbove } from "../yaml/markers-above.ts";
import { parseFast } from "../yaml/quick-tree.ts";
import { AliasBudget, parseFull } from "../yaml/tree.ts";
import { addFilePins, collectPins, mayHoldPins, type Search } from "./collect.ts";

/** The pins in one section of a file: one or more whole documents. Lines and offsets count from the section's start. */
export interface Section extends FilePins {
  aliasedValues: number;
}

export function lineCounterOf(text: string): LineCounter {
  const counter = new LineCounter();
  counter.addNewLine(0);
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) counter.addNewLine(at + 1);
  return counter;
}

/** Throws `Unreadable`. Without `search`, it only parses. */
export function readSection(text: string, search: Search | undefined): Section {
  const section: Section = { pins: [], aliasedValues: 0 };
  const budget = new AliasBudget();
  const roots = parseFast(text, budget) ?? [...parseFull(text, budget)];
  if (search) {
    const lines = lineCounterOf(text);
    const context = { ...search, text, budget, lineAt: (at: number) => lines.linePos(at).line };
    attachMarkersAbove(roots, text);
    for (const root of roots) addFilePins(section, collectPins(root, context));
  }
  section.aliasedValues = budget.spent;
  return section;
}

const cache = new LRUCache<string, Section>({
  maxSize: 100_000,
  sizeCalculation: (section: Section): number => 1 + section.pins.length,
});

/** For files of many documents, of which a commit seldom changes more than one. */
export function readSectionCached(text: string): Section {
  const key = hash("sha256", text, "base64");
  let section = cache.get(key);
  if (!section) {
    section = readSection(text, mayHoldPins(text, {}) ? {} : undefined);
    // Cache a copy: the strings are slices of the file's text, and would keep all of it in memory.
    if (section.pins.length > 0 || section.imagePolicies || section.repositories)
      section = JSON.parse(JSON.stringify(section)) as Section;
    cache.set(key, section);
  }
  return section;
}
