import { describe, expect, test } from "vitest";
import { withTags } from "../../support/hook.ts";
import { highwater } from "../../support/process.ts";
import { cart, DECLARED, EAST, manifest, OPERATOR, Repo, search, WEST } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

const service = await Service.start();
const pod = (one, two) => ({ "pod.yaml": manifest({ one, two }) });
const SUBJECT = { message: "Take one down: downgrade" };

/** Leaves the clone on a merge of these commits, each `[writer, files, options]`, made on a branch from `from`. */
async function merging(repo, commits, { from = "main", message = "Merge branch 'revert-it'" } = {}) {
  await repo.git(["checkout", "-q", "-B", "revert-it", from]);
  for (const commit of commits) await repo.commit(...commit);
  await repo.git(["checkout", "-q", "main"]);
  await repo.git(["merge", "-q", "--no-ff", "-X", "theirs", "-m", message, "revert-it"]);
}

describe.concurrent("a merge", () => {
  test("is declared pin by pin, and a refused push holds nothing", async () => {
    const repo = await Repo.guarded(service, pod("2.0", "5.0"));
    await merging(repo, [
      [OPERATOR, pod("1.9", "5.0"), DECLARED],
      [WEST, pod("1.9", "1.0")],
    ]);
    const text = await repo.pushFails("downgrade", OPERATOR);
    expect(text).toMatch(/2\.0 -> 1\.9.*allowed\)[\s\S]*5\.0 -> 1\.0.*operator\)/);
    expect(text).not.toContain("Now holding");
    await merging(repo, [
      [OPERATOR, pod("1.9", "5.0"), DECLARED],
      [OPERATOR, pod("1.8", "5.0"), SUBJECT],
    ]);
    expect(await repo.pushPasses(OPERATOR)).toContain("Now holding 2.0");
  });

  test("is not declared by a commit that took the pin from another value, but is by its own line", async () => {
    const repo = await withTags(service, ["2.0", "3.0"]);
    const old = [[OPERATOR, cart("1.0"), DECLARED]];
    await merging(repo, old, { from: "main~" });
    expect(await repo.pushFails("downgrade", OPERATOR)).toMatch(/What \w{7} declares does not cover this change/);
    await merging(repo, old, { from: "main~", message: "Merge branch 'revert-it'\n\nRollback: 3.0 leaks too" });
    await repo.pushPasses(OPERATOR);
  });

  test("weighs each subject by its own author, and its own only if someone wrote it", async () => {
    const repo = await withTags(service, ["3.0"]);
    await merging(repo, [[WEST, cart("2.0"), SUBJECT]]);
    await repo.pushFails("downgrade", OPERATOR);
    for (const [tag, message] of Object.entries({ "2.0": "Deploy", "1.5": SUBJECT.message, "1.0": "Roll back" })) {
      await merging(repo, [[WEST, cart(tag), { message }]], { message: "Roll the cart back (#3)" });
      expect(await repo.pushPasses(OPERATOR)).toContain("Now holding");
    }
  });

  test("keeps a declaration when the file has moved on the branch", async () => {
    const repo = await withTags(service, ["2.0"]);
    await repo.accepts(OPERATOR, { "cart.yaml": null, ...cart("2.0", "apps/cart.yaml") });
    await merging(repo, [[OPERATOR, cart("1.0"), DECLARED]], { from: "main~" });
    expect(await repo.pushPasses(OPERATOR)).toMatch(/apps\/cart\.yaml.*allowed/);
  });
});

describe.concurrent("a force push", () => {
  test("is not declared by an old rollback that a stale bot rebased", async () => {
    const repo = await Repo.guarded(service, { ...cart("1.2"), ...search("2.0") });
    await repo.accepts(OPERATOR, cart("1.1"), DECLARED);
    await repo.accepts(EAST, cart("1.4"));
    await repo.git(["reset", "-q", "--hard", "HEAD~"]);
    await repo.commit(WEST, search("2.1"));
    await repo.git(["rebase", "-f", "HEAD~2"], WEST);
    await repo.pushFails("downgrade", WEST, ["-f", "HEAD"]);
  });

  test("is declared from the value that the branch has, or by the option that its refusal names", async () => {
    const repo = await Repo.guarded(service, [cart("3.0"), search("1.0")]);
    const forced = async (from, tag, ...push) => {
      await repo.git(["reset", "-q", "--hard", from]);
      await repo.commit(OPERATOR, cart(tag), DECLARED);
      return repo.push(OPERATOR, ["-f", ...push, "HEAD"]);
    };
    expect((await forced("HEAD~", "2.0")).status).toBe(0);
    expect(await forced("HEAD~", "1.0")).toMatchObject({ status: 1, text: expect.stringContaining("-o rollback=") });
    expect((await forced("HEAD~", "1.0", "-o", "rollback=n/a")).status).toBe(1);
    expect((await forced("HEAD~", "1.0", "-o", "rollback=2.0 too")).status).toBe(0);
  });
});

describe.concurrent("a revert", () => {
  test("by id covers only that commit's pins, whatever the subject and `declare` say", async () => {
    for (const policy of [undefined, "declare: explicit"]) {
      const repo = await Repo.create(service);
      await repo.past(OPERATOR, pod("1.0", "2.0"));
      const id = await repo.past(EAST, pod("1.1", "2.0"));
      await repo.guard({ policy });
      for (const message of [`revert ${id}`, `Downgrade all\n\nThis reverts commit ${id}.`]) {
        await repo.refuses("downgrade", OPERATOR, pod("1.0", "1.0"), { message });
      }
      expect(await repo.accepts(WEST, pod("1.0", "2.0"), { message: `revert ${id}` })).toContain("Now holding 1.1");
    }
  });

  test("of a commit that the repository lacks rests on its subject", async () => {
    const repo = await withTags(service, ["2.0.0"]);
    for (const id of ["ab".repeat(20), await repo.git(["rev-parse", "HEAD^{tree}"])]) {
      await repo.refuses("downgrade", OPERATOR, cart("1.9.0"), { message: `Notes\n\nThis reverts commit ${id}.` });
    }
    const message = `Revert "Bump"\n\nThis reverts commit ${"ab".repeat(20)}.`;
    await repo.accepts(OPERATOR, cart("1.9.0"), { message });
    await repo.accepts(OPERATOR, { ".highwater.yaml": "declare: explicit" });
    await repo.refuses("downgrade", OPERATOR, cart("1.8.0"), { message });
  });
});

test.concurrent("a subject's rollback outlasts a restart, and replay and check read it as the hook did", async () => {
  const own = await Service.start();
  const repo = await withTags(own, ["abc1234", "bcd2345"]);
  await repo.accepts(OPERATOR, cart("abc1234"), SUBJECT);
  await own.kill("SIGTERM");
  await own.boot();
  await repo.commit(EAST, cart("bcd2345"));
  expect((await highwater(["check", "-C", repo.work, "HEAD~", "HEAD"])).text).toContain("[hold]");
  await repo.pushFails("hold", EAST);
  expect((await highwater(["explain", "-C", repo.work, "cart.yaml"])).text).toContain(`declared: ${SUBJECT.message}`);
});

test.concurrent("check takes no placeholder for a reason, and says so", async () => {
  const repo = await withTags(service, ["2.0"]);
  await repo.commit(OPERATOR, cart("1.0"));
  const result = await highwater(["check", "-C", repo.work, "HEAD~", "HEAD", "--rollback", "N/A"]);
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("placeholder") });
});

describe.concurrent("automation", () => {
  test.each([
    ["empty", ""],
    ["blank", "\ufeff\r\n---\r\n"],
    ["null", "# Managed by CI\r\nnull\r\n"],
  ])("may not leave a file %s, but a person may", async (_, text) => {
    const repo = await withTags(service, ["2.0"]);
    await repo.refuses("unpin", EAST, { "cart.yaml": text });
    expect(await repo.accepts(OPERATOR, { "cart.yaml": text })).not.toContain("remote:");
  });

  test("may delete a file, turn its content off, or move that elsewhere", async () => {
    const repo = await Repo.guarded(service, { ...cart("2.0"), ...search("2.0"), ...pod("1.0", "1.0") });
    await repo.accepts(EAST, { "pod.yaml": null });
    await repo.accepts(EAST, { "search.yaml": "---\n# Source: search/templates/pod.yaml\n" });
    await repo.accepts(EAST, { "cart.yaml": "", ...cart("2.0", "apps/cart.yaml") });
  });

  test("may not write null in any spelling, and may trade a tag for a digest", async () => {
    const values = (line) => ({ "values.yaml": `image:\n  repository: acme/web\n  ${line}\n` });
    const repo = await Repo.guarded(service, values("tag: 9f2c1ab"));
    for (const tag of ["null", '"null"', "~", '""', "None", "undefined"]) {
      await repo.refuses("unpin", EAST, values(`tag: ${tag}`));
    }
    await repo.refuses("unpin", EAST, search("undefined"));
    await repo.accepts(EAST, { ".env": "SYSLOG_TAG=none\n" });
    await repo.accepts(EAST, { "chart/values.yaml": values("tag: null")["values.yaml"] });
    await repo.accepts(EAST, values(`digest: sha256:${"a".repeat(64)}`));
  });
});
