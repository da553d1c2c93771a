import { expect, it } from "vitest";
import { placePins } from "../../../service/core/pins/changes.ts";
import { editPins } from "../../../service/core/pins/files/edit.ts";
import { readPins } from "../../../service/core/pins/files/read.ts";
import { readPinsWithoutParsing } from "../../../service/core/pins/files/shortcut.ts";
import { decodeText } from "../../../service/core/pins/text.ts";

const OTHER_VALUES = ["2.0.0", "10", "1.10", "v3-rc.1", "a1b2c3d", "latest", "ro"];

/** Each pin with a version, as "line kind name=value". */
export function found(path, text, customPins = []) {
  const { pins, problem } = readPins(path, text, customPins);
  expect(problem).toBeUndefined();
  return pins
    .filter(({ tag, digest }) => tag || digest)
    .map(({ line, kind = "image", image, tag, digest }) => `${line} ${kind} ${image}=${tag}${digest && `@${digest}`}`);
}

/**
 * Each row is a text with `1.2.0` for its version, and its pins. It must read the same as Windows saves it, take any
 * other version in an edit, and give the same pins with the shortcut as with a parse.
 */
export function reads(path, rows, customPins = []) {
  it.each(rows)(`${path} has pins in %j`, (text, ...pins) => {
    const saved = `\ufeff${text.replaceAll("\n", "\r\n")}`;
    expect(found(path, text, customPins)).toEqual(pins);
    expect(found(path, decodeText(Buffer.from(saved)), customPins)).toEqual(pins);

    const filePins = readPins(path, text, customPins);
    for (const value of OTHER_VALUES) {
      const next = text.replaceAll("1.2.0", value);
      const quick = readPinsWithoutParsing({ text, filePins }, next);
      if (quick) expect(quick.pins, next).toEqual(readPins(path, next, customPins).pins);
    }
    const edits = placePins(path, filePins)
      .filter(({ tag }) => tag.includes("1.2.0"))
      .map(({ key, tag, digest }) => ({ key, tag: tag.replace("1.2.0", "1.10.3"), digest }));
    const { bytes, problems } = editPins(path, Buffer.from(saved), [edits], customPins);
    expect(problems).toEqual([undefined]);
    expect(Buffer.from(bytes).toString()).toBe(saved.replaceAll("1.2.0", "1.10.3"));
  });
}

export function findsNone(path, texts, customPins = []) {
  it.each(texts)(`${path} has none in %j`, (text) => {
    expect(found(path, text, customPins)).toEqual([]);
  });
}
