import { expect, test } from "vitest";
import { highwater } from "../support/process.ts";

test("--help puts every command under a task", async () => {
  const { stdout } = await highwater(["--help"]);
  expect(stdout).not.toContain("Commands:");
  const incident = stdout.split("\n\n").find((group) => group.startsWith("Act in an incident:"));
  expect(incident.match(/(?<=^ {2})\w+/gm)).toEqual(["lock", "unlock", "hold", "unhold", "allow"]);
});
