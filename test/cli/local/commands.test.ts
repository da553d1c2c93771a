import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { compare } from "../../../service/cli/local/compare.ts";
import { validate } from "../../../service/cli/local/validate.ts";
import { UserError } from "../../../service/core/errors.ts";

let directory: string;
let output: string;

beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), "highwater-policy-"));
  output = "";
  vi.spyOn(process.stdout, "write").mockImplementation((text) => {
    output += text;
    return true;
  });
});

afterEach(() => {
  vi.restoreAllMocks();
  rmSync(directory, { recursive: true });
});

function giveInput(text: string) {
  vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([text]) as typeof process.stdin);
}

test.each([
  [Buffer.from("\uFEFFmode: warn\r\n", "utf16le"), 0, /^\.highwater\.yaml: valid\n$/],
  ["windw: 5m\nmode: x\n", 1, /^\.highwater\.yaml:1: .*"window"\?\n\.highwater\.yaml:2: mode must be .*\n$/],
  ["#".repeat(300_000), 1, /limit of 256 KiB/],
])("validate %#", async (content, status, printed) => {
  writeFileSync(join(directory, ".highwater.yaml"), content);
  expect(await validate(undefined, { directory })).toBe(status);
  expect(output).toMatch(printed);
});

test("validate cannot decide on a missing file or a folder", async () => {
  await expect(validate("absent.yaml", { directory })).rejects.toThrow(/absent\.yaml: no such file/);
  await expect(validate(directory, { directory })).rejects.toThrow(UserError);
});

test("compare answers two tags, and wants both", async () => {
  expect(await compare("1.9", "1.10")).toBe(0);
  expect(output).toBe("up\n");
  await expect(compare("1.9", undefined)).rejects.toThrow(UserError);
});

test("compare answers each pair on standard input", async () => {
  giveInput("\uFEFF1.0\t1.1\r\n\r\n1.1\t1.0\r\n1.0\t\r\nv1.0\t1.0");
  await compare(undefined, undefined);
  expect(output).toBe("up\ndown\nunordered\nsame\n");
});

test("compare names a malformed line", async () => {
  giveInput("1.0\t1.1\n1.0 1.1\n");
  await expect(compare(undefined, undefined)).rejects.toThrow(/line 2 /);
});
