import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { RULE_IDS } from "../service/core/rules/index.ts";
import { examplesIn, play } from "./support/examples.ts";
import { highwater, ROOT } from "./support/process.ts";

const read = (page) => readFileSync(join(ROOT, page), "utf8");
const withoutFences = (text) => text.replace(/^ *```[\s\S]*?^ *```/gm, "");
const docs = readdirSync(join(ROOT, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

function linksIn(text) {
  const prose = withoutFences(text).replace(/`[^`\n]*`/g, "");
  const targets = [...prose.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)/gm)].map((it) => it[1] ?? it[2]);
  return targets.filter((target) => !/^[a-z]+:/i.test(target));
}

function anchorsIn(page) {
  return [...withoutFences(read(page)).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

describe("links", () => {
  test.each(["README.md", "CHANGELOG.md", ...docs])("those of %s resolve", (page) => {
    const broken = linksIn(read(page)).filter((link) => {
      const [path, anchor] = link.split("#");
      const target = path ? relative(ROOT, join(ROOT, dirname(page), decodeURI(path))) : page;
      return !existsSync(join(ROOT, target)) || (anchor && !anchorsIn(target).includes(anchor));
    });
    expect(broken).toEqual([]);
  });

  test("the index lists every page", () => {
    const listed = linksIn(read("docs/README.md")).map((link) => join("docs", link));
    expect(docs.filter((page) => page !== "docs/README.md" && !listed.includes(page))).toEqual([]);
  });
});

test("the command reference has a row for every command", async () => {
  const { stdout } = await highwater(["--help"]);
  const commands = stdout.match(/(?<=^ {2})(?!help )[a-z][a-z-]+/gm);
  const rows = read("docs/reference/commands.md").match(/(?<=^\| `)[a-z-]+/gm);
  expect(commands).toContain("serve");
  expect(commands.filter((name) => !rows.includes(name))).toEqual([]);
});

const examples = examplesIn(read("docs/reference/rules.md"));

describe("the examples in rules.md", () => {
  test.each(examples)("$title", async (example) => {
    expect(await play(example)).toEqual(example.rows);
  });

  test.each(RULE_IDS)("show %s refusing, under its own heading", (rule) => {
    const results = examples.find(({ title }) => title === `\`${rule}\``)?.rows.map((row) => row[3]);
    expect(results).toContain(`refused: \`${rule}\``);
  });
});
