import type { Span } from "./types.ts";

const UTF_8 = new TextDecoder();

/** A file's text without its byte order mark, or undefined when it is binary. Line ends stay as they are. */
export function decodeText(bytes: Uint8Array): string | undefined {
  const encoding = encodingOf(bytes);
  const text = (encoding === "utf-8" ? UTF_8 : new TextDecoder(encoding)).decode(bytes);
  return text.includes("\0") ? undefined : text;
}

/** As in the YAML spec, text with no byte order mark is assumed to start with an ASCII character. */
function encodingOf(bytes: Uint8Array): string {
  const [first, second] = bytes;
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  if (bytes.length % 2 === 0 && isAsciiText(first) && second === 0) return "utf-16le";
  if (bytes.length % 2 === 0 && first === 0 && isAsciiText(second)) return "utf-16be";
  return "utf-8";
}

function isAsciiText(byte: number | undefined): boolean {
  return byte !== undefined && /[\t\n\r -~]/.test(String.fromCharCode(byte));
}

/**
 * Replaces spans of a file's text, given in order, and keeps its encoding and every other byte. Returns undefined if
 * decoding and encoding the file would not give the same bytes.
 */
export function replaceInBytes(bytes: Uint8Array, replacements: (Span & { text: string })[]): Uint8Array | undefined {
  const encoding = encodingOf(bytes);
  const encode = (text: string): Buffer => {
    const encoded = Buffer.from(text, encoding === "utf-8" ? "utf8" : "utf16le");
    return encoding === "utf-16be" ? encoded.swap16() : encoded;
  };
  const text = decodeText(bytes) ?? "";
  const mark = [encode(""), encode("\ufeff")].find((it) => Buffer.concat([it, encode(text)]).equals(bytes));
  if (!mark) return undefined;
  let [edited, at] = ["", 0];
  for (const replacement of replacements) {
    edited += text.slice(at, replacement.start) + replacement.text;
    at = replacement.end;
  }
  return Buffer.concat([mark, encode(edited + text.slice(at))]);
}
