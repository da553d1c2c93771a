import { execFileSync } from "node:child_process";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { UserError } from "../../../service/core/errors.ts";
import { Body, RequestTooLarge } from "../../../service/server/hook/body.ts";
import { parseRequest } from "../../../service/server/hook/request.ts";
import { bytes, chunked, cuts, edits, mutated, SEEDED, soup } from "../../support/fuzz.ts";
import { cart, EAST, Repo } from "../../support/repo.ts";
import { Service } from "../../support/service.ts";

async function split(chunks, maxBytes) {
  const source = (async function* () {
    yield* chunks;
  })();
  const body = new Body(source, maxBytes);
  return { head: await body.head(), pack: await buffer(body.pack()) };
}

const headOf = (old, tip) =>
  `highwater 1\nphase pre-receive\nhead refs/heads/main\ndeadline 30000\nupdate ${old} ${tip} refs/heads/main\ntip ${old} refs/heads/main`;

test("a body splits at its first empty line and at its limit, however it is cut", async () => {
  const property = fc.asyncProperty(soup("\n", "tip", " ", "é"), bytes(), cuts, async (text, tail, places) => {
    const whole = Buffer.concat([Buffer.from(`${text}\n\n`), tail]);
    const end = whole.indexOf("\n\n");
    const chunks = chunked(whole, places);
    expect(await split(chunks, whole.length)).toEqual({
      head: whole.toString("utf8", 0, end),
      pack: whole.subarray(end + 2),
    });
    await expect(split(chunks, whole.length - 1)).rejects.toThrow(RequestTooLarge);
  });
  await fc.assert(property, SEEDED);
});

test("a header may have 16 MiB and no more", async () => {
  const request = (size) => [Buffer.from(`${"x".repeat(size - 2)}\n\nPACK`)];
  expect(String((await split(request(2 ** 24), 2 ** 30)).pack)).toBe("PACK");
  await expect(split(request(2 ** 24 + 1), 2 ** 30)).rejects.toThrow("16 MiB");
});

test("a damaged header is rejected in words, or holds only valid ids", () => {
  const head = Buffer.from(headOf("a".repeat(40), "b".repeat(40)));
  const property = fc.property(edits, (changes) => {
    let ids = [];
    try {
      const { push, view } = parseRequest(mutated(head, changes).toString());
      ids = [...view.tips.values(), ...push.updates.flatMap(({ old, tip }) => [old, tip])];
    } catch (error) {
      expect(error).toBeInstanceOf(UserError);
    }
    for (const id of ids) expect(id).toMatch(/^[0-9a-f]{40}$/);
  });
  fc.assert(property, { ...SEEDED, numRuns: 3000 });
});

test("the service answers every damaged request for a downgrade, and passes none", async () => {
  const service = await Service.start();
  const token = await service.token("--repository", "fleet");
  const repo = await Repo.create(service);
  const old = await repo.past(EAST, cart("2.0.0"));
  const tip = await repo.past(EAST, cart("1.0.0"));
  const pack = execFileSync("git", ["pack-objects", "--revs", "--stdout", "-q"], { cwd: repo.work, input: `${tip}\n` });
  const whole = Buffer.concat([Buffer.from(`${headOf(old, tip)}\n\n`), pack]);
  const post = async (body) => {
    const response = await fetch(`${service.url}/hook`, {
      method: "POST",
      body,
      headers: { authorization: `Bearer ${token}` },
    });
    return { status: response.status, text: await response.text() };
  };
  expect((await post(whole)).text).toContain("[downgrade]");

  const damaged = fc.oneof(
    { weight: 4, arbitrary: edits.map((changes) => mutated(whole, changes)) },
    fc.nat(whole.length).map((end) => whole.subarray(0, end)),
    bytes(),
  );
  const property = fc.asyncProperty(damaged, async (body) => {
    const { status, text } = await post(body);
    expect([200, 400], text).toContain(status);
    // With its branch's name changed, it is a sound push to a branch that is not guarded.
    const isForMain =
      status === 400 || parseRequest((await split([body], 2 ** 20)).head).push.updates[0].branch === "main";
    if (isForMain) expect(text).toMatch(/^highwater 1\n(.*\n)*outcome (refuse|need)\n$/);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 120 });
  expect((await post(whole)).text).toContain("[downgrade]");
});
