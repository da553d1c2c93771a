// Names the cases that depend on a pin's past, which a writer can aim at but not be sure to hit.
import { holding } from "./rules.mjs";
import { goesDownOrBack, isBelow, isOlder } from "./values.mjs";

const isHeld = (past, change) => holding(past, change) === "must";
const isLow = (past, { tag }) => isBelow(tag, past.at(-1).floor);

const belowFloor = (shape, isDeclared) => (past, change) =>
  change.shape === shape && isLow(past, change) && Boolean(change.declared) === isDeclared;

const putsBack = (test) => (past, change) => change.writer.isBot && isHeld(past, change) && test(past, change);

const explicitly = (isDown) => (past, change) =>
  change.declared === "explicit" && goesDownOrBack(past, change.tag) === isDown;

export const CASES = {
  "a subject covers a change": (_past, { declared }) => declared === "person's subject",
  "a subject does not cover a change": (_past, { way, declared }) => way && !declared,
  "automation's subject lowers a floor": (past, it) => it.declared === "automation's subject" && isLow(past, it),
  "a merge goes down, declared": belowFloor("merge", true),
  "a merge goes down, undeclared": belowFloor("merge", false),
  "a force push goes down, declared": belowFloor("force push", true),
  "a force push goes down, undeclared": belowFloor("force push", false),
  "a person puts a held value back": (past, it) => !it.writer.isBot && isHeld(past, it),
  "automation puts a held value back, undeclared": putsBack((_past, { declared }) => !declared),
  "automation puts a held value back, by a subject": putsBack((_past, { declared }) => declared?.endsWith("subject")),
  "automation goes up or on to a held value, explicitly": putsBack(explicitly(false)),
  "automation goes down or back to a held value, explicitly": putsBack(explicitly(true)),
  "automation leaves latest for an older value": (past, { tag, writer }) =>
    writer.isBot && past.at(-1).tag === "latest" && isOlder(past, tag),
};

export const casesOf = (past, change) => Object.keys(CASES).filter((name) => CASES[name](past, change));
